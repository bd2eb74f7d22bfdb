#pragma once

// What the commands of the hand-written kernels have in common.

#include "compiler/driver/backends.hpp"
#include "tools/gcac/options/console.hpp"
#include "tools/gcac/options/shared_options.hpp"

namespace gcac {

inline std::string backend_name(const std::optional<cuda::Device>& gpu) { return gpu ? "cuda" : "cpu"; }

}  // namespace gcac
