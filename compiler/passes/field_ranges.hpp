#pragma once

#include <span>

#include "compiler/passes/facts.hpp"

namespace gcac::passes {

// Narrows each field's range to what the rules can reach from its default, where that is up to 16 bits.
void infer_field_ranges(Context& context, std::span<const Body> bodies);

}  // namespace gcac::passes
