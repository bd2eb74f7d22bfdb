#pragma once

#include "runtime/recording/run_options.hpp"

namespace gcac::run {

struct Sweep {
  std::string name;
  std::vector<std::string> values;
  bool goes_with_previous = false;  // They are columns of one table, and change together.
};

constexpr std::int64_t max_runs = 1'000'000;

struct SweepOptions : RunOptions {
  std::vector<Sweep> sweeps;
  std::optional<std::int64_t> runs;

  bool is_sweep() const { return runs || !sweeps.empty(); }
};

}  // namespace gcac::run
