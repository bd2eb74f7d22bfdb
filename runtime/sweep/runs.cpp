#include "runtime/sweep/runs.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>

#include "runtime/recording/file_names.hpp"
#include "runtime/simulation/pattern_files.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/sweep/run_batch.hpp"

namespace gcac::run {
namespace {

// Below the first a grid cannot keep many threads busy. Above the second, one for each thread is too much
// memory.
constexpr std::int64_t small_grid = 1 << 18;
constexpr std::int64_t large_grid = 1 << 24;

// Of one batch. Its runs' rows wait for those of the runs before.
constexpr std::size_t most_runs_in_batch = 4096, fewest_runs_for_rows = 256;
constexpr double most_bytes_in_batch = 1 << 30, most_rows_in_batch = 1 << 23;

}  // namespace

class Runs::Performance {
 public:
  Performance(Runs& all, std::span<const std::int64_t> runs, const RunsListener& listener)
      : all_(all), runs_(runs), first_run_(runs.empty() ? 0 : runs[0]), listener_(listener) {}

  Totals perform() {
    if (all_.outlooks_.empty()) {
      perform_singly();
      return totals_;
    }
    for (std::span<const std::int64_t> left = runs_; !left.empty() && !caller_.interrupted();) {
      runs_ = left.first(batch_size(left));
      left = left.subspan(runs_.size());
      if (batch_pays())
        perform_in_batch();
      else
        perform_singly();
    }
    totals_.first.engine.compile_seconds += all_.runnable_.batch_kernel->compile_seconds();
    return totals_;
  }

 private:
  std::size_t batch_size(std::span<const std::int64_t> runs) const {
    std::size_t most = std::min(runs.size(), most_runs_in_batch);
    for (const NamedFile& output : all_.options_.outputs)
      most = std::min(most, most_runs_writing(output.path));
    double bytes = 0, rows = 0;
    for (std::size_t count = 0; count < most; ++count) {
      if (&all_.runnable_of(runs[count]) != &all_.runnable_of(runs[0])) return count;
      bytes += all_.outlooks_[runs[count]].bytes;
      rows += all_.outlooks_[runs[count]].rows;
      if (bytes > most_bytes_in_batch || (rows > most_rows_in_batch && count >= fewest_runs_for_rows))
        return std::max<std::size_t>(count, 1);
    }
    return most;
  }

  bool batch_pays() const {
    std::vector<Forecast> forecasts;
    forecasts.reserve(runs_.size());
    for (const std::int64_t run : runs_) forecasts.push_back(all_.outlooks_[run].forecast);
    return all_.runnable_of(runs_[0]).batch_kernel->pays(forecasts);
  }

  void perform_in_batch() {
    BatchKernel& kernel = *all_.runnable_of(runs_[0]).batch_kernel;
    kernel.start_compiling();
    RunBatch batch(kernel, all_.row_interval_, all_.supervisor_);
    for (const std::int64_t run : runs_)
      if (!caller_.interrupted())
        batch.add([&] { return make_run(run); }, engine_factory(run), listener_of(run),
                  [this, run](const RunSummary& summary) { count(run, summary); });
    batch.perform();
    totals_.run_seconds += batch.run_seconds();
    totals_.most_at_once = std::max(totals_.most_at_once, batch.most_at_once());
  }

  void perform_singly() {
    next_ = 0;
    longest_seconds_ = 0;
    const int threads =
        side_by_side() ? int(std::min<std::int64_t>(omp_get_max_threads(), std::ssize(runs_))) : 1;
    if (threads <= 1) {
      work();
    } else {
#pragma omp parallel num_threads(threads)
      work();
    }
    if (failure_) std::rethrow_exception(failure_);
    totals_.run_seconds += longest_seconds_;
    totals_.most_at_once = std::max<std::int64_t>(totals_.most_at_once, threads);
  }

  // Runs that print take turns, so that their lines come in a fixed order.
  bool side_by_side() const {
    return all_.runnable_.concurrent && all_.runnable_.program->messages.empty() &&
           all_.most_cells_ <= (std::ssize(runs_) >= omp_get_max_threads() ? large_grid : small_grid);
  }

  // Takes runs until none is left. The whole has taken as long as its busiest thread.
  void work() {
    const CallerScope scope(caller_);
    double seconds = 0;
    try {
      for (std::size_t n = next_++; n < runs_.size() && !failed_ && !caller_.interrupted(); n = next_++)
        seconds +=
            count(runs_[n], make_run(runs_[n])->perform(engine_factory(runs_[n]), listener_of(runs_[n])));
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    longest_seconds_ = std::max(longest_seconds_, seconds);
  }

  std::unique_ptr<SingleRun> make_run(std::int64_t run) {
    if (all_.only_run_) return std::move(all_.only_run_);
    return std::make_unique<SingleRun>(*all_.runnable_of(run).program, all_.options_of(run),
                                       all_.supervisor_);
  }

  EngineFactory engine_factory(std::int64_t run) {
    return [this, &runnable = all_.runnable_of(run)](const State& state) {
      const std::scoped_lock lock(mutex_);
      const bool is_one_of_many = runnable.make_one_of_many && all_.list_.size() > 1;
      return is_one_of_many ? runnable.make_one_of_many(state) : runnable.make_engine(state);
    };
  }

  Listener listener_of(std::int64_t run) {
    return {[this, run](const std::vector<Row>& rows) {
              if (!rows.empty()) listener_.rows(run, rows);
            },
            [this](std::int64_t steps) {
              listener_.progress(steps);
              if (failed_) throw Error(Status::Interrupted, "another run has failed");
            }};
  }

  // A run has ended. Returns its seconds.
  double count(std::int64_t run, const RunSummary& summary) {
    listener_.end(run);
    const std::scoped_lock lock(mutex_);
    if (run == first_run_) totals_.first = summary;
    ++totals_.runs;
    totals_.updates += double(summary.stepped_cells) * double(summary.steps);
    return summary.run_seconds;
  }

  Runs& all_;
  Caller& caller_ = caller();
  std::span<const std::int64_t> runs_;  // Those in hand.
  std::int64_t first_run_;
  const RunsListener& listener_;

  std::atomic<std::size_t> next_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;

  std::mutex mutex_;
  Totals totals_;
  double longest_seconds_ = 0;
};

// A fault in the last run's parameters or files is found before the first run starts.
Runs::Runs(const Runnable& runnable, const SweepOptions& options, Supervisor& supervisor)
    : runnable_(runnable), options_(options), supervisor_(supervisor), list_(*runnable.program, options) {
  for (std::int64_t run = 0; run < list_.size(); ++run) {
    only_run_ = std::make_unique<SingleRun>(*runnable_of(run).program, options_of(run), supervisor_);
    planned_steps_ += double(only_run_->planned_steps());
    row_interval_ = only_run_->row_interval();
    std::vector<Column> columns = only_run_->columns();
    if (run > 0 && columns != columns_)
      throw call_error(
          "run {} has {} columns of observations and the first has {}, so they make no table; give "
          "their arrays one length, or make a sweep for each",
          run, columns.size(), columns_.size());
    columns_ = std::move(columns);
    most_cells_ = std::max(most_cells_, only_run_->cells());
    if (runnable_of(run).batch_kernel && !options.add_live_view && !options.until_periodic)
      outlooks_.push_back(outlook_of(*only_run_, runnable_of(run)));
  }
  if (std::ssize(outlooks_) < list_.size()) outlooks_.clear();
  if (list_.size() > 1) only_run_.reset();
}

const Runnable& Runs::runnable_of(std::int64_t run) const {
  return options_.rules.empty() ? runnable_ : options_.rules.at(list_.rule(run)).runnable;
}

RunOptions Runs::options_of(std::int64_t run) const {
  RunOptions own = list_.options(run);
  read_patterns(own);
  return own;
}

Runs::Outlook Runs::outlook_of(const SingleRun& run, const Runnable& runnable) const {
  auto steps = double(run.planned_steps());
  if (run.last_generation() == never)
    steps = step_looks_at_cells(*runnable.program) ? BatchKernel::steps_to_settle : default_steps;
  const BatchKernel& kernel = *runnable.batch_kernel;
  return {kernel.forecast(run.first_state(), row_interval_).times(std::max(steps, 1.0)),
          kernel.bytes_needed(run.first_state()), row_interval_ > 0 ? steps / double(row_interval_) : 1};
}

Totals Runs::perform_all(const RunsListener& listener) {
  std::vector<std::int64_t> runs(list_.size());
  std::iota(runs.begin(), runs.end(), 0);
  return perform(runs, listener);
}

Totals Runs::perform(std::span<const std::int64_t> runs, const RunsListener& listener) {
  return Performance(*this, runs, listener).perform();
}

}  // namespace gcac::run
