#pragma once

// From a run of one program to a run of an edited one. Things go by their names.

#include "runtime/core/simulation.hpp"
#include "runtime/simulation/setup.hpp"

namespace gcac::run {

// Adds the parameters that were given to `old`, unless the edit has changed their defaults or their types
// refuse them.
void hand_over_parameters(const Program& old, const State& state, const Program& edited, Setup& setup);

// Copies each field whose cells fit. If any does, the generation and the central variables follow. Returns
// the fields of `edited` that keep what `init` gave them.
std::vector<FieldId> hand_over_cells(Simulation& old, Simulation& edited);

}  // namespace gcac::run
