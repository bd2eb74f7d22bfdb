#pragma once

#include "compiler/ir/unit.hpp"

namespace gcac::endless {

constexpr std::int64_t most_reach = 1024;

// How a rule meets the cells around its own, along some axes.
struct Links {
  std::int64_t reach = 0;     // From a cell to the farthest that can change it.
  std::int32_t far_line = 0;  // Of a link that is no offset within `most_reach`, and is left out of that.
  bool is_placed = false, is_timed = false;  // As in PlaneRule.
};

Links links_of(const Program& program, const ir::Rule& rule, const std::array<bool, 3>& axes);

// For Program::step_reach. A loop of unknown length counts once.
std::int64_t reach_of_step(const ir::Unit& unit);

// Adds a field that no grid lists, with a default of 0.
FieldId add_hidden_field(Program& program, std::string name, GridId grid, const ScalarType& type);

}  // namespace gcac::endless
