#pragma once

#include <span>

#include "runtime/patterns/pattern.hpp"
#include "runtime/support/files.hpp"

namespace gcac::patterns {

struct Heading {
  Point size;
  bool multi_state = false;
  std::string rule;                        // With its grid; empty if Golly has no name for the rule.
  std::string comment;                     // One line.
  std::optional<std::int64_t> generation;  // Where the meaning of the cells depends on it.
  std::string rule_file;                   // To embed, which only RLE can.
};

// Fills whole rows, a byte a cell, from row `y` on. They are asked for in order, a few megabytes at a time.
using RowsSource = std::function<void(std::int64_t y, std::span<std::uint8_t> cells)>;

// The declared box is the whole grid, so that the cells keep their places when they are loaded again.
void write_rle(OutputFile& file, const Heading& heading, const RowsSource& source);
// For two states only.
void write_plaintext(OutputFile& file, const Heading& heading, const RowsSource& source);

}  // namespace gcac::patterns
