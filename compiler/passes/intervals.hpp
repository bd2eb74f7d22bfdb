#pragma once

// Interval arithmetic on reals, so that an integer which is rounded from one has a range.

#include "compiler/passes/facts.hpp"

namespace gcac::passes {

// Nothing, unless the value is a real that is always finite. `known` covers the instruction's operands.
std::optional<Interval> interval_of(const Instruction& instruction, const std::vector<Facts>& known);

}  // namespace gcac::passes
