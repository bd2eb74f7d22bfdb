#pragma once

#include <string>

#include "compiler/driver/program_source.hpp"
#include "runtime/engine/module.hpp"
#include "runtime/simulation/setup.hpp"

namespace gcac {

// How a run with this setup will go, in words. docs/strategies.md tells how to read it.
std::string explain(ir::Unit written, const run::Setup& setup, Target target, const CompileOptions& options);

}  // namespace gcac
