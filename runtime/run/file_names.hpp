#pragma once

#include <string>
#include <string_view>

namespace gcac::run {

inline std::string replaced(std::string text, std::string_view mark, std::string_view replacement) {
  for (std::size_t at = text.find(mark); at != text.npos; at = text.find(mark, at + replacement.size()))
    text.replace(at, mark.size(), replacement);
  return text;
}

// Whether the name gets a file for each frame: it holds {} or {generation}.
bool is_sequence(std::string_view path);
// The generation is padded with zeros, so that the names sort in order.
std::string frame_path(const std::string& path, std::int64_t generation, std::int64_t last_generation);

}  // namespace gcac::run
