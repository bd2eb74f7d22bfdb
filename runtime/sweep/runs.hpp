#pragma once

#include <span>

#include "runtime/engine/forecast.hpp"
#include "runtime/simulation/runnable.hpp"
#include "runtime/sweep/run_list.hpp"
#include "runtime/sweep/single_run.hpp"

namespace gcac::run {

// Where runs report as they go. Several threads may call these at once, but each run's rows come in order,
// and before its end.
struct RunsListener {
  std::function<void(std::int64_t run, const std::vector<Row>&)> rows;
  std::function<void(std::int64_t more_steps)> progress;
  std::function<void(std::int64_t run)> end;
};

// What some runs did, for the summary and --stats.
struct Totals {
  RunSummary first;
  std::int64_t runs = 0;
  std::int64_t most_at_once = 1;
  double updates = 0;  // The cells that the step writes, times steps.
  double run_seconds = 0;
};

// All the runs of one call. To construct it checks every run's parameters and files.
class Runs {
 public:
  // All three must outlive it. Where rules are swept, the runnable is the first's.
  Runs(const Runnable& runnable, const SweepOptions& options, Supervisor& supervisor);

  const RunList& list() const { return list_; }
  // Of the rows of every run.
  const std::vector<Column>& columns() const { return columns_; }
  // Of all runs whose end is known.
  double planned_steps() const { return planned_steps_; }

  Totals perform_all(const RunsListener& listener);
  // Does the runs with these numbers, side by side where that pays. Once interrupted it begins no more. Call
  // it once.
  Totals perform(std::span<const std::int64_t> runs, const RunsListener& listener);

 private:
  class Performance;
  // Of all a run's steps, for a batch.
  struct Outlook {
    Forecast forecast;
    double bytes, rows;
  };

  const Runnable& runnable_of(std::int64_t run) const;
  RunOptions options_of(std::int64_t run) const;
  Outlook outlook_of(const SingleRun& run, const Runnable& runnable) const;

  const Runnable& runnable_;
  const SweepOptions& options_;
  Supervisor& supervisor_;
  RunList list_;
  std::vector<Column> columns_;
  std::int64_t row_interval_ = 0;
  std::unique_ptr<SingleRun> only_run_;  // Kept from the check, so that its inputs are opened once.
  double planned_steps_ = 0;
  std::int64_t most_cells_ = 0;
  std::vector<Outlook> outlooks_;  // By run, if there is a batch.
};

}  // namespace gcac::run
