#pragma once

// The run-time options, which `gcac run` and a standalone executable share.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/sweep/sweep_options.hpp"
#include "tools/gcac/options/shared_options.hpp"

namespace gcac::run {

struct Options : SweepOptions {
  BackendOptions backend;
  bool mpi = false;
  StatsFile stats;
};

void add_options(Command& command, Options& options, std::vector<std::string> backends);
// --size and -p alone.
void add_parameter_options(Command& command, Options& options);

// For an option's `take`.
Assignment parse_assignment(const std::string& text);

}  // namespace gcac::run
