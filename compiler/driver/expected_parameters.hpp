#pragma once

#include "runtime/simulation/parameters.hpp"
#include "runtime/sweep/sweep_options.hpp"

namespace gcac {

// Every value that the call's runs will give a parameter, as far as it shows before they start. What is
// wrong with the call is left for the run to report. The processes of a job must agree whichever of them
// sees the checkpoint, so they do not read it.
Settings expected_parameters(const Program& program, const run::SweepOptions& options, bool reads_checkpoint);

}  // namespace gcac
