#pragma once

#include "compiler/driver/backends.hpp"
#include "runtime/sweep/sweep_options.hpp"

namespace gcac {

// Gives a source's `unit` the translation that the runs ask for, and its back end. If they sweep rules, it
// fills in `runs.rules` instead, and returns the first's. Under MPI not every process may read a checkpoint.
run::Runnable runnable_for_runs(ir::Unit unit, const ProgramSource& source, const CompileOptions& compile,
                                const BackendOptions& backend, run::SweepOptions& runs, bool checks,
                                bool reads_checkpoint);

}  // namespace gcac
