#pragma once

#include "compiler/driver/program_source.hpp"
#include "runtime/engine/module.hpp"
#include "tools/gcac/runner/execute.hpp"

namespace gcac {

// `auto` takes the GPU if there is one, and NVRTC to compile for it.
Target target_of(const BackendOptions& options);

// Through the disk cache.
Module module_of(const ir::Unit& unit, Target target, const CompileOptions& options);

// Gives a checked program the back end that the options name. `checks` is --check.
run::Runnable make_runnable(ir::Unit unit, const CompileOptions& compile, const BackendOptions& backend,
                            bool checks);

}  // namespace gcac
