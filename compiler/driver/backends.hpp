#pragma once

#include "compiler/driver/program_source.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/engine/backend.hpp"
#include "runtime/engine/module.hpp"
#include "runtime/simulation/runnable.hpp"

namespace gcac {

// The GPU, or nothing for the CPU. `auto` takes a GPU that works. One that was named and does not is an
// error.
std::optional<cuda::Device> choose_gpu(const BackendOptions& options);

// The same for what runs nothing, and so may name a GPU that is not there.
Target target_of(const BackendOptions& options);

// All that decides the module.
std::string module_identity(const ir::Unit& unit, Target target, const CompileOptions& options);
// Both go through the disk cache.
std::string image_of(const std::string& source, Target target, int sm);
Module module_of(const ir::Unit& checked, Target target, const CompileOptions& options);

// Gives a checked program the back end that the options name. `checks` is --check.
run::Runnable make_runnable(ir::Unit unit, const CompileOptions& compile, const BackendOptions& backend,
                            bool checks);

}  // namespace gcac
