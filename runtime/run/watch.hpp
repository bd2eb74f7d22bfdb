#pragma once

#include "runtime/run/options.hpp"
#include "runtime/run/recorder.hpp"

namespace gcac::run {

// Adds the recorders of --watch, which draw the run in the terminal and pace it.
void add_watch(const Program& program, const State& state, const Options& options, Recorders& recorders);

}  // namespace gcac::run
