#pragma once

#include "runtime/core/simulation.hpp"

namespace gcac::run {

// For what holds only the window of an endless grid. `holder` names that: "end.npy".
void warn_of_cells_outside(Simulation& simulation, const std::string& holder);

}  // namespace gcac::run
