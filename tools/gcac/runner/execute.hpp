#pragma once

// All of `gcac run` that follows compiling, and all that a standalone executable does.

#include "runtime/simulation/runnable.hpp"
#include "tools/gcac/runner/options.hpp"

namespace gcac::run {

// Prints the CSV and the summary, and writes every file. After Ctrl-C it ends in an Error of status 130.
void execute(const Runnable& runnable, const Options& options);

// Of those options, and a program that has no step. execute() begins with it.
void refuse_contradictions(const Program& program, const Options& options);

}  // namespace gcac::run
