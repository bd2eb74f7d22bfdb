#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace gcac {

struct BackendOptions {
  static constexpr std::int64_t last_device = 1023, most_threads = 4096;
  // A GPU with less memory free counts as busy.
  static constexpr double least_gpu_bytes = 64e6;

  std::string backend = "auto";
  std::int64_t device = 0;
  std::int64_t threads = 0;  // 0 for OpenMP's default.
};

// Whether the work goes to the GPU, which `prepare` then has made ready. If that ends in a machine error
// under `auto`, the caller is told why the CPU takes over.
bool takes_gpu(const BackendOptions& options, const std::function<void()>& prepare);

}  // namespace gcac
