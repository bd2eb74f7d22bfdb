#include "tools/gcac/runner/execute.hpp"

#include <unistd.h>

#include "runtime/recording/checkpointer.hpp"
#include "runtime/recording/file_names.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/words.hpp"
#include "runtime/sweep/runs.hpp"
#include "tools/gcac/runner/interrupt.hpp"
#include "tools/gcac/runner/processes.hpp"
#include "tools/gcac/runner/report.hpp"

namespace gcac::run {
namespace {

// One command line's runs, and what is printed of them.
class Execution {
 public:
  Execution(const Runnable& runnable, const Options& options)
      : runnable_(runnable),
        program_(*runnable.program),
        options_(options),
        runs_(runnable, options, signal_supervisor()) {}

  void perform() {
    const RunList& list = runs_.list();
    const bool rows_on_terminal = isatty(STDOUT_FILENO) != 0;
    Report report(runs_.columns(), list.header(runs_.columns()), runs_.planned_steps(),
                  {!options_.quiet && !options_.add_live_view, options_.add_live_view && rows_on_terminal});
    const RunsListener listener = {
        [&](std::int64_t run, const std::vector<Row>& rows) { report.add_rows(run, list.values(run), rows); },
        [&](std::int64_t steps) { report.add_steps(steps); }, [&](std::int64_t run) { report.end_run(run); }};

    try {
      totals_ =
          options_.mpi && options_.is_sweep() ? lead_sweep(runs_, listener) : runs_.perform_all(listener);
    } catch (...) {
      report.close();
      throw;
    }
    report.close();
    failure_ = report.failure();
  }

  JsonObject stats() const {
    const RunSummary& first = totals_.first;
    return {{"program", program_.name},
            {"backend", first.engine.backend},
            {"device", first.engine.device},
            {"strategies", first.engine.strategies},
            {"tuned_schedule", first.engine.tuned_schedule},
            {"cells", first.cells},
            {"generations", first.steps},
            {"runs", totals_.runs},
            {"runs_at_once", totals_.most_at_once},
            {"buffer_bytes", first.engine.buffer_bytes},
            {"compile_seconds", runnable_.compile_seconds + first.engine.compile_seconds},
            {"run_seconds", totals_.run_seconds},
            {"total_seconds", runnable_.compile_seconds + watch_.seconds()},
            {"cell_updates_per_second", rate()}};
  }

  std::string summary() const {
    const RunSummary& first = totals_.first;
    const std::string work = options_.is_sweep()
                                 ? formatted("{} of {} runs", totals_.runs, runs_.list().size())
                                 : counted(first.steps, "step");
    std::vector<std::string> how = first.engine.strategies;
    how.insert(how.begin(), first.engine.backend);
    if (!first.engine.tuned_schedule.empty()) how.push_back("tuned to " + first.engine.tuned_schedule);
    if (program_.plane)
      return formatted("{}: {} on an endless plane in {:.3g} s ({})", program_.name, work,
                       totals_.run_seconds, joined(how, ", "));
    return formatted("{}: {} of {} cells in {:.3g} s, {:.3g} cell updates a second ({})", program_.name, work,
                     first.size, totals_.run_seconds, rate(), joined(how, ", "));
  }

  Error interruption() const {
    const std::int64_t reached = totals_.first.last_generation;
    const std::string where = options_.is_sweep() ? "" : formatted(" at generation {}", reached);
    const std::string advice =
        options_.checkpoint.empty()
            ? ""
            : resume_advice(options_.is_sweep()
                                ? options_.checkpoint
                                : frame_path(options_.checkpoint, reached, totals_.first.planned_end));
    if (failure_)
      return {failure_->status(), formatted("{}; interrupted{}{}", failure_->what(), where, advice)};
    return {Status::Interrupted, "interrupted" + where + advice};
  }

 private:
  double rate() const { return totals_.run_seconds > 0 ? totals_.updates / totals_.run_seconds : 0; }

  const Runnable& runnable_;
  const Program& program_;
  const Options& options_;
  Stopwatch watch_;
  Runs runs_;
  Totals totals_;
  std::optional<Error> failure_;  // Of printing.
};

}  // namespace

void refuse_contradictions(const Program& program, const Options& options) {
  program.require_step();
  if (options.checkpoint_every > 0 && options.checkpoint.empty())
    throw call_error("--checkpoint-every needs --checkpoint FILE");
  if (!(options.changes.empty() && options.changed_data.empty()) && options.resume.empty())
    throw call_error("--change needs --resume FILE; a new run takes -p");
  if (options.add_live_view && options.is_sweep()) throw call_error("--watch shows one run, not a sweep");
}

void execute(const Runnable& runnable, const Options& options) {
  refuse_contradictions(*runnable.program, options);
  const Runnable led = lead_or_follow(runnable, options);
  Execution execution(led, options);
  execution.perform();
  options.stats.write(execution.stats());
  if (!options.quiet) console().tell(execution.summary());
  if (console().interrupted()) throw execution.interruption();
}

}  // namespace gcac::run
