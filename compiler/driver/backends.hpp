#pragma once

#include "compiler/driver/program_source.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/engine/backend.hpp"
#include "runtime/engine/module.hpp"
#include "runtime/simulation/runnable.hpp"

namespace gcac {

// `auto` takes the GPU if there is one, and NVRTC to compile for it.
Target target_of(const BackendOptions& options);

// For the hand-written kernels: that GPU, or nothing for the CPU. One that was named and is missing is an
// error.
std::optional<cuda::Device> choose_gpu(const BackendOptions& options);

// Through the disk cache.
Module module_of(const ir::Unit& checked, Target target, const CompileOptions& options);

// Gives a checked program the back end that the options name. `checks` is --check.
run::Runnable make_runnable(ir::Unit unit, const CompileOptions& compile, const BackendOptions& backend,
                            bool checks);

}  // namespace gcac
