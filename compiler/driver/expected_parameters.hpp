#pragma once

#include "runtime/simulation/parameters.hpp"

namespace gcac {

// Every value that the call's runs will give a parameter, as far as it shows before they start. What is
// wrong with the call is left for the run to report.
run::Settings expected_parameters(const Program& program, const run::Options& options);

}  // namespace gcac
