#pragma once

// An endless plane is stepped a few tiles at a time, side by side in a bounded grid: see runtime/plane. This
// makes the program for that grid.

#include "compiler/ir/unit.hpp"

namespace gcac::endless {

// Leaves a unit with no endless grid as it is. Refuses one that cannot be cut into tiles.
ir::Unit lowered(ir::Unit unit);

// Extends Program::plane to the rules that have been added since.
void describe_added_rules(ir::Unit& unit);

}  // namespace gcac::endless
