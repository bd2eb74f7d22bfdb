#pragma once

// One field of a bounded grid as a pattern.

#include "runtime/core/simulation.hpp"
#include "runtime/patterns/pattern.hpp"
#include "runtime/plane/box.hpp"

namespace gcac::run {

// The smallest box around the cells that are not 0. Along an axis that wraps it may go on past the edge, so
// that a ship which is crossing there stays whole.
plane::Box cropped_box(Simulation& simulation, FieldId field);

// From the corner of `box`, which has all those cells.
void visit_grid(Simulation& simulation, FieldId field, const plane::Box& box,
                const patterns::RunVisitor& visitor);

}  // namespace gcac::run
