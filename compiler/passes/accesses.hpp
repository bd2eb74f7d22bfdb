#pragma once

// What a rule reads and writes, and how far from its own cell. Fusion, halos and buffers all follow from it.

#include <map>
#include <optional>
#include <vector>

#include "compiler/passes/facts.hpp"

namespace gcac::passes {

struct FieldAccess {
  bool is_read = false;
  bool is_read_elsewhere = false;  // Perhaps in another cell than the rule's own.
  bool is_stored = false;          // By the cell's own assignment.
  bool is_linked = false;          // Written through a link.
  bool is_claimed = false;         // Written through a link with `<=`, so that writers compete.
  std::int32_t link_line = 0;

  bool is_written() const { return is_stored || is_linked; }
};

struct Accesses {
  // Neither has the fields that are equal in all cells, which take no memory.
  std::map<FieldId, FieldAccess> fields;
  std::vector<Value> links;  // Every load and link write, in order.

  Coordinates reach = {};  // Of the links that stay near the cell.
  // Whether it writes only its own cell, and reads grids of its own extents only within reach.
  bool is_local = true;
  std::int64_t read_bytes = 0, stored_bytes = 0;  // A cell, in arrays.
};

Accesses accesses_of(const Context& context, const Body& body);

// The farthest that a Bound moves from the cell's own coordinate, if that is near.
std::optional<std::int64_t> reach_of(const Context& context, const Body& body, const Instruction& bound);

}  // namespace gcac::passes
