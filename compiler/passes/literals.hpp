#pragma once

// What a condition tells of the values that it tests.

#include <set>

#include "compiler/passes/facts.hpp"

namespace gcac::passes {

// A Bool and the value that it must have.
using Literal = std::pair<Value, bool>;
using Literals = std::set<Literal>;

// Adds the parts of a condition that must each hold, up to a few in all.
void add_literal(const Code& code, Literals& literals, Value value, bool holds);

// The range of an integer in the cells where the literals hold, such as that of n - 1 where n > 0.
Range range_where(const Code& code, const std::vector<Facts>& facts, Value value, const Literals& literals);

}  // namespace gcac::passes
