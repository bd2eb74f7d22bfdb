#pragma once

// A GPU's square root and division each branch to a slow path for extreme operands, which serialises the
// trips of a loop. Here a group of trips takes the fast paths, with one test for all their operands. If that
// fails, the group is done again.

#include "compiler/codegen/scalars.hpp"

namespace gcac::codegen {

// For Scalars::special_loop.
bool write_overlapped_loop(Writer& out, Scalars& scalars, const passes::Context& context,
                           const passes::Body& body, const std::vector<Value>& loop);

}  // namespace gcac::codegen
