#include "runtime/run/run.hpp"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "runtime/run/interrupt.hpp"
#include "runtime/run/pattern_files.hpp"
#include "runtime/run/report.hpp"
#include "runtime/run/single_run.hpp"
#include "runtime/run/sweep.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

// Below the first a grid cannot keep many threads busy. Above the second, one for each thread is too much
// memory.
constexpr std::int64_t small_grid = 1 << 18;
constexpr std::int64_t large_grid = 1 << 24;

void refuse_contradictions(const Program& program, const Options& options) {
  if (!program.has_step)
    throw input_error(program.file, "the program has no `step`, so there is nothing to run");
  if (options.checkpoint_every > 0 && options.checkpoint.empty())
    throw call_error("--checkpoint-every needs --checkpoint FILE");
  if (options.watch && options.is_sweep()) throw call_error("--watch shows one run, not a sweep");
}

// All the runs of one command line.
class Batch {
 public:
  Batch(const Runnable& runnable, const Options& options)
      : runnable_(runnable), program_(*runnable.program), options_(options), runs_(program_, options) {
    rehearse();
  }

  void perform() {
    const bool rows_on_terminal = isatty(STDOUT_FILENO) != 0;
    Report report(program_, runs_.columns(), planned_steps_,
                  {!options_.quiet && !options_.watch, options_.watch && rows_on_terminal});
    const int threads = side_by_side() ? int(std::min<std::int64_t>(omp_get_max_threads(), runs_.size())) : 1;
    if (threads == 1) {
      work(report);
    } else {
#pragma omp parallel num_threads(threads)
      work(report);
    }
    only_run_.reset();
    report.close();
    if (failure_) std::rethrow_exception(failure_);
  }

  JsonObject stats() const {
    const EngineReport& engine = first_.engine;
    return {{"program", program_.name},
            {"backend", engine.backend},
            {"device", engine.device},
            {"strategies", engine.strategies},
            {"cells", first_.cells},
            {"generations", first_.steps},
            {"runs", runs_done_},
            {"buffer_bytes", engine.buffer_bytes},
            {"compile_seconds", runnable_.compile_seconds + engine.compile_seconds},
            {"run_seconds", run_seconds_},
            {"total_seconds", runnable_.compile_seconds + watch_.seconds()},
            {"cell_updates_per_second", rate()}};
  }

  std::string summary() const {
    const std::string work = options_.is_sweep()
                                 ? formatted("{} of {} runs", runs_done_, runs_.size())
                                 : formatted("{} step{}", first_.steps, first_.steps == 1 ? "" : "s");
    std::vector<std::string> how = first_.engine.strategies;
    how.insert(how.begin(), first_.engine.backend);
    return formatted("{}: {} of {} cells in {:.3g} s, {:.3g} cell updates a second ({})\n", program_.name,
                     work, first_.size, run_seconds_, rate(), joined(how, ", "));
  }

  std::string interruption() const {
    const std::string where =
        options_.is_sweep() ? "" : formatted(" at generation {}", first_.last_generation);
    const std::string advice =
        options_.checkpoint.empty() ? "" : "; continue with --resume " + options_.checkpoint;
    return "interrupted" + where + advice;
  }

 private:
  double rate() const { return run_seconds_ > 0 ? updates_ / run_seconds_ : 0; }

  // A sweep that was interrupted has no checkpoints of the runs that it never began.
  Options options_of(std::int64_t run) const {
    Options own = runs_.options(run);
    std::error_code ignored;
    if (run > 0 && !std::filesystem::exists(own.resume, ignored)) own.resume.clear();
    read_patterns(own);
    return own;
  }

  // A fault in the last run's parameters or files is found before the first run starts.
  void rehearse() {
    for (std::int64_t run = 0; run < runs_.size(); ++run) {
      only_run_.emplace(program_, options_of(run));
      planned_steps_ += double(only_run_->planned_steps());
      most_cells_ = std::max(most_cells_, only_run_->cells());
    }
    if (runs_.size() > 1) only_run_.reset();
  }

  bool side_by_side() const {
    return runnable_.concurrent &&
           most_cells_ <= (runs_.size() >= omp_get_max_threads() ? large_grid : small_grid);
  }

  // Takes runs until none is left. The batch has taken as long as its busiest thread.
  void work(Report& report) {
    double seconds = 0;
    try {
      for (std::int64_t run = next_run_++; run < runs_.size() && !failed_ && !interrupted();
           run = next_run_++)
        seconds += perform_run(run, report);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    run_seconds_ = std::max(run_seconds_, seconds);
  }

  double perform_run(std::int64_t run, Report& report) {
    const std::vector<std::string> values = runs_.values(run);
    const auto count_steps = [&](std::int64_t steps) {
      report.add_steps(steps);
      if (failed_) throw Error(Status::Interrupted, "another run has failed");
    };
    const Listener listener = {[&](const std::vector<Row>& rows) { report.add_rows(run, values, rows); },
                               count_steps};
    const EngineFactory make_engine = [this](const State& state) {
      const std::scoped_lock lock(mutex_);
      return runnable_.make_engine(state);
    };
    const Tally tally = only_run_ ? only_run_->perform(make_engine, listener)
                                  : SingleRun(program_, options_of(run)).perform(make_engine, listener);
    report.end_run(run);

    const std::scoped_lock lock(mutex_);
    if (run == 0) first_ = tally;
    ++runs_done_;
    updates_ += double(tally.cells) * double(tally.steps);
    return tally.run_seconds;
  }

  const Runnable& runnable_;
  const Program& program_;
  const Options& options_;
  Stopwatch watch_;
  RunList runs_;
  std::optional<SingleRun> only_run_;  // Kept from the rehearsal, so that its inputs are opened once.
  double planned_steps_ = 0;
  std::int64_t most_cells_ = 0;

  std::atomic<std::int64_t> next_run_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;

  std::mutex mutex_;
  Tally first_;
  std::int64_t runs_done_ = 0;
  double updates_ = 0;
  double run_seconds_ = 0;
};

}  // namespace

void execute(const Runnable& runnable, const Options& options) {
  refuse_contradictions(*runnable.program, options);
  Batch batch(runnable, options);
  batch.perform();
  options.stats.write(batch.stats());
  if (!options.quiet) std::fputs(batch.summary().c_str(), stderr);
  if (interrupted()) throw Error(Status::Interrupted, batch.interruption());
}

}  // namespace gcac::run
