#pragma once

#include <map>

#include "runtime/recording/run_options.hpp"
#include "runtime/simulation/runnable.hpp"

namespace gcac::run {

struct Sweep {
  std::string name;
  std::vector<std::string> values;
  bool goes_with_previous = false;  // They are columns of one table, and change together.
  bool is_of_rules = false;         // In Golly's notation. Each is a program of its own.
};

constexpr std::string_view rule_sweep_name = "rule";
constexpr std::int64_t max_runs = 1'000'000;

// What takes the runs of one swept rule.
struct SweptRule {
  Runnable runnable;
  std::shared_ptr<const patterns::Pattern> pattern;  // The first input, on that rule's grid. May be null.
};

struct SweepOptions : RunOptions {
  std::vector<Sweep> sweeps;
  std::optional<std::int64_t> runs;
  std::map<std::string, SweptRule> rules;  // By the values of the sweep that is of rules.

  bool is_sweep() const { return runs || !sweeps.empty(); }
};

}  // namespace gcac::run
