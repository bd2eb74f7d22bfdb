#pragma once

// Links that apply a boundary by arithmetic of their own, as `(x + 1) % width` and `max(x - 1, 0)` do, or
// that go to the start of the cell's block, as `x div 2 * 2` does.

#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {

// A position that the grid's boundary takes to the same cell, as the cell's own coordinate plus a short
// offset. There is none if the position has that form already, or cannot be given it.
Value as_displacement(Simplifier& out, GridId grid, int axis, Value position);

}  // namespace gcac::passes
