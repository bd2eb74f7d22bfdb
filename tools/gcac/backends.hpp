#pragma once

#include "runtime/run/run.hpp"
#include "tools/gcac/program_source.hpp"

namespace gcac {

// Gives a checked program the back end that the options name. `checks` is --check.
run::Runnable make_runnable(ir::Unit unit, const CompileOptions& compile, const BackendOptions& backend,
                            bool checks);

}  // namespace gcac
