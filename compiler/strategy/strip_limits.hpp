#pragma once

// What a rule must be like to go in strips. Each check throws Refusal.

#include "compiler/strategy/stencil.hpp"

namespace gcac::strategy {

void check_values(const passes::Context& context, const passes::Body& body);
void check_planes(const passes::Context& context, const passes::Body& body);
// A link that a boundary turns back becomes a selection among a whole box of cells, so this counts them.
void check_reflections(const passes::Context& context, const passes::Body& body);

inline bool turns_back(Boundary boundary) {
  return boundary == Boundary::Clamp || boundary == Boundary::Mirror;
}

}  // namespace gcac::strategy
