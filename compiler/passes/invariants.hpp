#pragma once

// What stays true of a run as long as the program alone writes its grids.

#include <span>

#include "compiler/passes/facts.hpp"

namespace gcac::passes {

// Narrows the context: the ranges of fields, the types that store them, and which fields stay equal in all
// cells or odd. The bodies of the unit's rules then get the form that they have on such storage by
// `encode_odd_fields`. Returns whether it found anything.
bool infer_invariants(Context& context, std::span<const Body> bodies);

// An odd field, such as a spin of -1 or 1, is stored without its lowest bit.
Body encode_odd_fields(const Context& context, const Body& body);

}  // namespace gcac::passes
