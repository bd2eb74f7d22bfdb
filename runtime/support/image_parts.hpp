#pragma once

// Code for a GPU is one CUBIN or PTX, or several that were compiled side by side.

#include "runtime/support/serial.hpp"

namespace gcac {

constexpr std::string_view mark_of_parts = "gcac parts";

inline std::string image_of_parts(const std::vector<std::string>& parts) {
  if (parts.size() == 1) return parts[0];
  std::string image(mark_of_parts);
  put(image, parts);
  return image;
}

inline std::vector<std::string> parts_of_image(const std::string& image) {
  if (!image.starts_with(mark_of_parts)) return {image};
  return Unpacker(image.substr(mark_of_parts.size())).take<std::vector<std::string>>();
}

}  // namespace gcac
