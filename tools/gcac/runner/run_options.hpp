#pragma once

// The run-time options, which `gcac run` and a standalone executable share.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/gcac/options/shared_options.hpp"

namespace gcac::patterns {
struct Pattern;
}

namespace gcac::run {

// NAME=VALUE
using Assignment = std::pair<std::string, std::string>;

// [NAME=]FILE
struct NamedFile {
  std::string name;
  std::string path;
  std::shared_ptr<const patterns::Pattern> pattern;  // Of an input that is one, once it has been read.
};

struct Sweep {
  std::string name;
  std::vector<std::string> values;
};

struct Interval {
  double low = 0;
  double high = 0;
};

struct PictureOptions {
  std::int64_t longest_side = 4096;
  std::int64_t zoom = 1;
  std::int64_t frames_per_second = 20;
  std::optional<std::int64_t> slice;
  std::optional<Interval> range;
};

constexpr std::int64_t default_steps = 100;
constexpr std::int64_t max_runs = 1'000'000;

struct Options {
  std::optional<std::int64_t> steps;
  std::vector<Assignment> parameters;  // Those of --size too. Of two for one name, the later holds.
  std::optional<std::int64_t> seed;
  std::vector<NamedFile> inputs;
  io::TableOptions tables;
  std::int64_t rule_range = 1;  // How far a pattern can grow in a step.
  std::vector<NamedFile> outputs;
  std::int64_t every = 0;
  bool quiet = false;

  PictureOptions pictures;
  bool watch = false;

  std::string checkpoint;
  std::int64_t checkpoint_every = 0;
  std::string resume;

  std::vector<Sweep> sweeps;
  std::optional<std::int64_t> runs;
  std::string of_run;            // For messages about one run of a sweep: " of run 3".
  std::string sweep_checkpoint;  // What --checkpoint was for the whole sweep.

  BackendOptions backend;
  bool mpi = false;
  StatsFile stats;

  bool is_sweep() const { return runs || !sweeps.empty(); }
};

void add_options(Command& command, Options& options, std::vector<std::string> backends);
// --size and -p alone.
void add_parameter_options(Command& command, Options& options);

// For an option's `take`.
Assignment parse_assignment(const std::string& text);

}  // namespace gcac::run
