#include "runtime/sweep/single_run.hpp"

#include <algorithm>
#include <atomic>

#include "runtime/recording/checkpointer.hpp"
#include "runtime/recording/edge_watch.hpp"
#include "runtime/recording/outputs.hpp"
#include "runtime/simulation/checkpoint.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/slicer.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"
#include "tools/gcac/runner/interrupt.hpp"
#include "tools/gcac/runner/watch.hpp"

namespace gcac::run {
namespace {

std::string size_text(const Program& program, const State& state) {
  if (state_fields(program).empty()) return "0";
  const Coordinates extents = state.extents(program.grids[0]);
  std::string text = std::to_string(extents[0]);
  for (int axis = 1; axis < program.grids[0].rank; ++axis) text += formatted("x{}", extents[axis]);
  return text;
}

std::int64_t cells_of(const Program& program, const State& state, bool only_stepped) {
  std::int64_t total = 0;
  for (const Grid& grid : program.grids)
    if (!grid.is_view && !grid.is_hidden() && (grid.is_stepped || !only_stepped))
      total += cell_count(state, grid);
  return total;
}

void warn_of_flaws(Simulation& simulation, const std::string& of_run) {
  constexpr int most_warnings = 20;
  static std::atomic<int> warnings = 0;
  if (warnings > most_warnings) return;
  const Program& program = simulation.program();
  for (const Flaw& flaw : simulation.flaws()) {
    const Grid& grid = program[program[flaw.field].grid];
    const Coordinates extents = simulation.state().extents(grid);
    std::vector<std::string> place;
    for (std::int64_t axis = 0, rest = flaw.cell; axis < grid.rank; rest /= extents[axis++])
      place.push_back(std::to_string(rest % extents[axis]));
    const std::string warning = formatted(
        "warning: field {}{} holds {} at generation {}, first in cell ({}); `gcac run --check` finds where "
        "it arises\n",
        full_name(program, flaw.field), of_run, flaw.is_nan ? "NaN" : "an infinity",
        simulation.state().generation, joined(place, ", "));
    if (const int count = ++warnings; count <= most_warnings + 1)
      std::fputs(count <= most_warnings ? warning.c_str() : "warning: more runs end so, and are not listed\n",
                 stderr);
  }
}

}  // namespace

SingleRun::SingleRun(const Program& program, const Options& options)
    : program_(program),
      start_(start_of(program, options)),
      every_(options.every),
      last_(start_.steps.value_or(program.can_stop() || options.watch ? never : default_steps)),
      of_run_(options.of_run) {
  last_ = std::max(last_, start_.state.generation);
  add_edge_watch(program, options, recorders_);
  if (options.watch) add_watch(program, start_.state, options, recorders_);
  if (!options.checkpoint.empty()) recorders_.push_back(checkpointer(program, start_, options, last_));
  add_outputs(program, start_.state, options, last_, recorders_);
}

std::int64_t SingleRun::cells() const { return cells_of(program_, start_.state, false); }

Tally SingleRun::perform(const EngineFactory& make_engine, const Listener& listener) {
  begin(make_engine, listener);
  Engine& engine = simulation_->engine();
  Slicer slicer(engine.report().pass_steps);
  // Without the time of the recorders and the listener.
  double seconds = 0;
  while (const std::int64_t steps = steps_due(slicer.steps())) {
    engine.finish();
    std::vector<Row> rows;
    const double taken = [&] {
      const Stepping stepping([this] { return abandon(); });
      simulation_->advance(reported_ + steps, every_, [&](const Row& row) { rows.push_back(row); });
      engine.finish();
      return stepping.seconds();
    }();
    seconds += taken;
    slicer.learn(simulation_->state().generation - reported_, taken);
    report(rows);
  }
  Tally tally = end();
  tally.run_seconds = seconds;
  return tally;
}

void SingleRun::begin(const EngineFactory& make_engine, const Listener& listener) {
  listener_ = listener;
  simulation_ = std::make_unique<Simulation>(program_, start_.state, make_engine);
  {
    const Stepping initialising([] { return ""; });
    // The files are closed once they have been read.
    std::exchange(start_.fill, nullptr)(*simulation_);
    simulation_->engine().finish();
  }
  catch_interrupts();
  reported_ = start_.state.generation;
  due_.assign(recorders_.size(), reported_);
  if (every_ > 0 && reported_ % every_ == 0) report({simulation_->observe()});
}

void SingleRun::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error&) {
    if (!failure_) failure_ = std::current_exception();
  }
}

std::int64_t SingleRun::steps_due(std::int64_t most) {
  const State& state = simulation_->state();
  std::int64_t target = std::min({last_, max_generation, state.generation + most});
  for (std::size_t n = 0; n < recorders_.size(); ++n) {
    if (due_[n] == state.generation) attempt([&] { due_[n] = recorders_[n]->look(*simulation_); });
    target = recorders_[n]->ends_run() ? state.generation : std::min(target, due_[n]);
  }
  if (state.stopped || interrupted() || failure_ || target == state.generation) return 0;
  for (const auto& recorder : recorders_) attempt([&] { recorder->prepare(*simulation_); });
  return failure_ ? 0 : target - state.generation;
}

void SingleRun::report(const std::vector<Row>& rows) {
  if (!rows.empty()) last_row_ = rows.back().generation;
  const std::int64_t reached = simulation_->state().generation,
                     steps = reached - std::exchange(reported_, reached);
  attempt([&] {
    listener_.rows(rows);
    listener_.progress(steps);
  });
}

Tally SingleRun::end() {
  const Saving saving;
  const std::int64_t reached = simulation_->state().generation;
  for (const auto& recorder : recorders_) attempt([&] { recorder->finish(*simulation_); });
  if (last_row_ != reached) attempt([&] { listener_.rows({simulation_->observe()}); });
  if (failure_) std::rethrow_exception(failure_);
  warn_of_flaws(*simulation_, of_run_);
  return {simulation_->engine().report(),
          size_text(program_, start_.state),
          cells(),
          cells_of(program_, start_.state, true),
          reached - start_.state.generation,
          reached,
          last_};
}

std::string SingleRun::abandon() {
  std::string advice;
  for (const auto& recorder : recorders_)
    if (const auto failure = failure_of([&] { advice += recorder->abandon(); })) gcac::report(*failure);
  return advice;
}

}  // namespace gcac::run
