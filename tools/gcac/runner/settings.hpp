#pragma once

#include "tools/gcac/runner/options.hpp"

namespace gcac::run {

// Settles the options whose meaning depends on the program. It reads the files of --parameters and the
// tables of --sweep, and takes an array parameter's -p or --change for a file.
void settle_options(const Program& program, Options& options);

}  // namespace gcac::run
