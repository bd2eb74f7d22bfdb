#pragma once

// A program may span several files. A line's number then has its file's in the high bits, where the main
// file has 0.

#include <cstdint>

namespace gcac {

constexpr int line_bits = 23;
constexpr std::int32_t most_source_files = 1 << (31 - line_bits);

constexpr std::int32_t line_of_file(std::int32_t file, std::int32_t line) { return file << line_bits | line; }
constexpr std::int32_t file_of_line(std::int32_t line) { return line >> line_bits; }
constexpr std::int32_t line_in_file(std::int32_t line) { return line & ((1 << line_bits) - 1); }

}  // namespace gcac
