#pragma once

#include "runtime/recording/run_options.hpp"

namespace gcac::run {

// Adds the recorders of --watch, which draw the run in the terminal and pace it.
void add_watch(const Program& program, const State& state, const RunOptions& options, Recorders& recorders);

}  // namespace gcac::run
