#pragma once

#include <cstdint>
#include <optional>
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

// The generation in the name of one of a sequence's files, if it is one.
std::optional<std::int64_t> generation_in(const std::string& path, const std::string& file);
// The file of a sequence that has the highest generation, or else `path` itself.
std::string latest_frame(const std::string& path);

// As one word for a shell.
std::string shell_word(const std::string& path);

}  // namespace gcac::run
