#pragma once

#include <cstdint>
#include <string>

namespace gcac {

struct BackendOptions {
  static constexpr std::int64_t last_device = 1023, most_threads = 4096;

  std::string backend = "auto";
  std::int64_t device = 0;
  std::int64_t threads = 0;  // 0 for OpenMP's default.
};

}  // namespace gcac
