#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/engine/module.hpp"

namespace gcac::differential {

// The first trials are small and the next larger. The last are beyond the interpreter, so in them the
// compiled forms are compared with each other.
constexpr int small_trials = 10, interpreted_trials = 13, all_trials = 16;

struct Settings {
  std::vector<Target> targets = {Target::Cpu};
  int first_trial = 0, last_trial = all_trials - 1;
  bool sanitizes = false;          // ASan's library must have been loaded first.
  std::string standalone_runtime;  // The path of gcac-standalone, if executables are to be tried.
  std::function<void(std::string& source)> tamper;  // Changes each plan's source before it is compiled.
};

struct Verdict {
  std::set<std::string> exercised;   // "cpu", "cuda bit-planes", "cpu standalone"
  std::optional<std::string> fault;  // One line, which begins with its kind and a colon.
  int trial = -1;                    // That showed it.
};

// Runs a program at many sizes on each target, beside the interpreter. The seed decides the trials, and
// whether the general kernels and a standalone executable are tried too.
Verdict check(const std::string& source, std::int64_t seed, const Settings& settings);

}  // namespace gcac::differential
