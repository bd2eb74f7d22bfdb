#include "runtime/sweep/single_run.hpp"

#include <algorithm>

#include "runtime/recording/checkpointer.hpp"
#include "runtime/recording/outputs.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/support/format.hpp"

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

}  // namespace

SingleRun::SingleRun(const Program& program, const RunOptions& options, Supervisor& supervisor)
    : program_(program),
      supervisor_(supervisor),
      start_(start_of(program, options)),
      every_(start_.averages ? start_.averages->averaging().every : options.every),
      last_(start_.steps.value_or(
          program.can_stop() || options.add_live_view || options.until_periodic ? never : default_steps)),
      of_run_(options.of_run) {
  last_ = std::max(last_, start_.state.generation);
  if (options.until_periodic)
    recorders_.push_back(finder_ = period_finder(program, start_.averages != nullptr));
  if (start_.averages) refuse_empty_averages(start_.averages->averaging(), last_);
  if (options.add_live_view) options.add_live_view(program, start_.state, options, recorders_);
  if (!options.checkpoint.empty())
    recorders_.push_back(checkpointer(program, start_, options, last_));
  else if (program.plane)
    recorders_.push_back(rescue_checkpointer(start_));
  add_outputs(program, start_.state, options, last_, recorders_);
}

std::vector<Column> SingleRun::columns() const {
  const std::vector<Column> observed = columns_of(program_, start_.state);
  if (finder_) return finder_->columns_after(observed);
  return start_.averages ? Averages::columns_for(observed) : observed;
}

std::int64_t SingleRun::cells() const { return cells_of(program_, start_.state, false); }

RunSummary SingleRun::perform(const EngineFactory& make_engine, const Listener& listener) {
  begin(make_engine, listener);
  Stepper stepper(*simulation_);
  recording_->take_steps(stepper, supervisor_);
  RunSummary summary = end();
  summary.run_seconds = stepper.seconds();
  return summary;
}

void SingleRun::begin(const EngineFactory& make_engine, const Listener& listener) {
  simulation_ = std::make_unique<Simulation>(program_, start_.state, make_engine);
  simulation_->of_run = of_run_;
  listener_ = finder_ ? with_period(*finder_, *simulation_, listener) : listener;
  {
    const Supervisor::Activity initialising = supervisor_.stepping([] { return ""; });
    // The files are closed once they have been read.
    std::exchange(start_.fill, nullptr)(*simulation_);
    simulation_->engine().finish();
  }
  supervisor_.on_start();
  recording_ =
      std::make_unique<Recording>(*simulation_, std::move(recorders_), every_, last_,
                                  start_.averages ? averaged(*start_.averages, listener) : listener_);
}

RunSummary SingleRun::end() {
  const Supervisor::Activity saving = supervisor_.saving();
  recording_->end();
  const std::int64_t reached = simulation_->state().generation;
  if (start_.averages) listener_.rows({start_.averages->result(reached, of_run_)});
  return {simulation_->engine().report(),
          size_text(program_, start_.state),
          cells(),
          cells_of(program_, start_.state, true),
          reached - start_.state.generation,
          reached,
          last_};
}

}  // namespace gcac::run
