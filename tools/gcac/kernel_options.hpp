#pragma once

// What the commands of the hand-written kernels have in common.

#include <cstdio>

#include "runtime/cuda/device.hpp"
#include "runtime/jit/compile.hpp"
#include "tools/gcac/options/shared_options.hpp"

namespace gcac {

// The GPU that the options ask for, or nothing for the CPU. One that was named and is missing is an error.
inline std::optional<cuda::Device> choose_gpu(const BackendOptions& options) {
  const int ordinal = int(options.device);
  if (options.backend == "cpu") return std::nullopt;
  if (options.backend == "auto" && (cuda::why_no_gpu(ordinal) || jit::why_no_nvrtc())) return std::nullopt;
  return cuda::Device(ordinal);
}

inline std::string backend_name(const std::optional<cuda::Device>& gpu) { return gpu ? "cuda" : "cpu"; }

// A line on standard error.
inline void tell(const std::string& line) { std::fprintf(stderr, "%s\n", line.c_str()); }

}  // namespace gcac
