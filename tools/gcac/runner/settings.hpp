#pragma once

#include "tools/gcac/runner/options.hpp"

namespace gcac::run {

// Settles the options whose meaning depends on the program. It reads the files of --parameters and the
// tables of --sweep, and takes an array parameter's -p or --change for a file. With `sweeps_rules`, a table's
// column `rule` has rules in Golly's notation.
void settle_options(const Program& program, Options& options, bool sweeps_rules = false);

// Of a sweep, or a table's column, that is named `rule`; else empty. It is needed before FILE or --rule is
// read; `has_program` is whether either was given.
std::string first_swept_rule(const Options& options, bool has_program);

}  // namespace gcac::run
