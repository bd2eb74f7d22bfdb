#pragma once

#include <map>
#include <mutex>

#include "runtime/core/simulation.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::run {

// The CSV and the progress bar, for runs that may go on in several threads at once. Rows come out in the
// order of the runs, those of the earliest unfinished run as they arrive.
class Report {
 public:
  struct Style {
    bool shows_progress = true;
    bool holds_rows = false;  // Until the end, because the terminal is in other use.
  };

  // `total_steps` is 0 where it is not known.
  Report(std::vector<Column> observed, const std::vector<std::string>& header, double total_steps,
         Style style);

  void add_rows(std::int64_t run, const std::vector<std::string>& leading_values,
                const std::vector<Row>& rows);
  void add_steps(std::int64_t steps);
  void end_run(std::int64_t run);
  // Prints what is left, past any runs that never ended.
  void close();
  // If rows could not be printed, as into a closed pipe. That has interrupted the runs.
  const std::optional<Error>& failure() const { return failure_; }

 private:
  struct Pending {
    std::string text;
    bool ended = false;
  };

  void print_ready();
  void print_rows(std::string& text);

  std::vector<Column> observed_;
  Style style_;
  std::mutex mutex_;
  std::string header_;  // Until it is printed, with the first row: a run that cannot start prints nothing.
  std::map<std::int64_t, Pending> pending_;
  std::int64_t current_run_ = 0;
  Progress progress_;
  double steps_done_ = 0;
  std::optional<Error> failure_;
};

}  // namespace gcac::run
