#pragma once

// What `gcac run` and `gcac play` share: their options, and the way from those to a program on its back end.

#include "compiler/driver/program_source.hpp"
#include "tools/gcac/runner/options.hpp"

namespace gcac {

struct RunCall {
  CompileOptions compile;
  run::Options run;
};

struct CheckedProgram {
  ProgramSource source;
  ir::Unit unit;
};

void add_run_options(Command& command, RunCall& call);

// Also settles the options whose meaning depends on the program. A pattern that is given as FILE becomes the
// first input.
CheckedProgram checked_program(RunCall& call);

}  // namespace gcac
