#pragma once

#include "runtime/core/observations.hpp"
#include "runtime/recording/file_names.hpp"
#include "runtime/sweep/sweep_options.hpp"

namespace gcac::run {

// Whether a sweep of this name lists seeds. A parameter of the program comes first.
bool names_seed(const Program& program, const std::string& name);

// The runs that the options ask for, in a fixed order: the first sweep changes slowest and the seed
// fastest. Without --sweep or --runs there is one.
class RunList {
 public:
  // Both must outlive it. Where rules are swept, the program is the first's.
  RunList(const Program& program, const SweepOptions& options);

  std::int64_t size() const { return size_; }
  // All the CSV's columns, each with a name of its own, and a run's values in those before the generation.
  std::vector<std::string> header(const std::vector<Column>& observed) const;
  std::vector<std::string> values(std::int64_t run) const;
  // Of parameters.
  std::vector<Assignment> assignments(std::int64_t run) const;
  std::int64_t seed(std::int64_t run) const;
  // Empty unless rules are swept.
  std::string rule(std::int64_t run) const;

  // The options of that run alone, with its own file names.
  RunOptions options(std::int64_t run) const;

 private:
  // Of the swept seed too, if there is one.
  std::vector<Assignment> swept_values(std::int64_t run) const;
  bool names_rules(const std::string& name) const;
  void check_seeds(const Sweep& seeds) const;
  std::vector<std::string> columns() const;
  std::string path_for(std::int64_t run, std::string path, bool has_frames) const;
  void refuse_shared_names() const;
  void read_shared_data();
  void adopt_saved_settings();
  void require_size_of(const State& saved) const;
  bool has_unstarted_runs() const;

  const Program& program_;
  const SweepOptions& options_;
  RunOptions common_;
  std::int64_t size_;
  mutable FrameFinder checkpoints_;
};

}  // namespace gcac::run
