#pragma once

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
  Point corner = {};                       // In Golly's plane.
};

// Gives the live cells in the order of reading, from the corner. Runs of one state may touch.
using RunSource = std::function<void(const RunVisitor&)>;

void write_rle(OutputFile& file, const Heading& heading, const RunSource& source);
// For two states only.
void write_plaintext(OutputFile& file, const Heading& heading, const RunSource& source);
// Golly puts the first cell of the root's south-east quarter at (0, 1), whatever the heading's corner.
void write_macrocell(OutputFile& file, const Heading& heading, const TreeSource& source);

}  // namespace gcac::patterns
