#include "runtime/run/runs.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>

#include "runtime/run/interrupt.hpp"
#include "runtime/run/pattern_files.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

// Below the first a grid cannot keep many threads busy. Above the second, one for each thread is too much
// memory.
constexpr std::int64_t small_grid = 1 << 18;
constexpr std::int64_t large_grid = 1 << 24;

}  // namespace

class Runs::Performance {
 public:
  Performance(Runs& all, std::span<const std::int64_t> runs, const RunsListener& listener)
      : all_(all), runs_(runs), listener_(listener) {}

  Totals perform() {
    const int threads =
        side_by_side() ? int(std::min<std::int64_t>(omp_get_max_threads(), std::ssize(runs_))) : 1;
    if (threads <= 1) {
      work();
    } else {
#pragma omp parallel num_threads(threads)
      work();
    }
    if (failure_) std::rethrow_exception(failure_);
    return totals_;
  }

 private:
  bool side_by_side() const {
    return all_.runnable_.concurrent &&
           all_.most_cells_ <= (std::ssize(runs_) >= omp_get_max_threads() ? large_grid : small_grid);
  }

  // Takes runs until none is left. The whole has taken as long as its busiest thread.
  void work() {
    double seconds = 0;
    try {
      for (std::size_t n = next_++; n < runs_.size() && !failed_ && !interrupted(); n = next_++)
        seconds += perform_run(runs_[n]);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    totals_.run_seconds = std::max(totals_.run_seconds, seconds);
  }

  double perform_run(std::int64_t run) {
    const auto count_steps = [&](std::int64_t steps) {
      listener_.progress(steps);
      if (failed_) throw Error(Status::Interrupted, "another run has failed");
    };
    const Listener listener = {[&](const std::vector<Row>& rows) { listener_.rows(run, rows); }, count_steps};
    const EngineFactory make_engine = [this](const State& state) {
      const std::scoped_lock lock(mutex_);
      return all_.runnable_.make_engine(state);
    };
    const std::unique_ptr<SingleRun> single =
        all_.only_run_ ? std::move(all_.only_run_)
                       : std::make_unique<SingleRun>(*all_.runnable_.program, all_.options_of(run));
    const Tally tally = single->perform(make_engine, listener);
    listener_.end(run);

    const std::scoped_lock lock(mutex_);
    if (run == runs_[0]) totals_.first = tally;
    ++totals_.runs;
    totals_.updates += double(tally.cells) * double(tally.steps);
    return tally.run_seconds;
  }

  Runs& all_;
  std::span<const std::int64_t> runs_;
  const RunsListener& listener_;

  std::atomic<std::size_t> next_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;

  std::mutex mutex_;
  Totals totals_;
};

// A fault in the last run's parameters or files is found before the first run starts.
Runs::Runs(const Runnable& runnable, const Options& options)
    : runnable_(runnable), list_(*runnable.program, options) {
  for (std::int64_t run = 0; run < list_.size(); ++run) {
    only_run_ = std::make_unique<SingleRun>(*runnable.program, options_of(run));
    planned_steps_ += double(only_run_->planned_steps());
    most_cells_ = std::max(most_cells_, only_run_->cells());
  }
  if (list_.size() > 1) only_run_.reset();
}

// A sweep that was interrupted has no checkpoints of the runs that it never began.
Options Runs::options_of(std::int64_t run) const {
  Options own = list_.options(run);
  std::error_code ignored;
  if (run > 0 && !std::filesystem::exists(own.resume, ignored)) own.resume.clear();
  read_patterns(own);
  return own;
}

Totals Runs::perform(std::span<const std::int64_t> runs, const RunsListener& listener) {
  return Performance(*this, runs, listener).perform();
}

}  // namespace gcac::run
