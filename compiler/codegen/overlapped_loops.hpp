#pragma once

// A GPU's root and quotient each branch on whether an operand is extreme, so the trips of a loop that has
// them wait for each other. Here a group of trips takes the usual paths, with one test for all their
// operands. If that fails, the group is done again.

#include "compiler/codegen/scalars.hpp"

namespace gcac::codegen {

// For Scalars::special_loop.
bool write_overlapped_loop(Writer& out, Scalars& scalars, const passes::Context& context,
                           const passes::Body& body, const std::vector<Value>& loop);

}  // namespace gcac::codegen
