#include "runtime/run/single_run.hpp"

#include <algorithm>
#include <exception>

#include "runtime/run/checkpoint.hpp"
#include "runtime/run/edge_watch.hpp"
#include "runtime/run/fields.hpp"
#include "runtime/run/file_names.hpp"
#include "runtime/run/interrupt.hpp"
#include "runtime/run/outputs.hpp"
#include "runtime/run/slicer.hpp"
#include "runtime/run/watch.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::run {
namespace {

std::string size_text(const Program& program, const State& state) {
  if (state_fields(program).empty()) return "0";
  const Coordinates extents = state.extents(program.grids[0]);
  std::string text = std::to_string(extents[0]);
  for (int axis = 1; axis < program.grids[0].rank; ++axis) text += formatted("x{}", extents[axis]);
  return text;
}

Start start_of(const Program& program, const Options& options) {
  if (options.resume.empty()) return start_afresh(program, options);
  return start_from_checkpoint(program, options, io::InputBytes::of_file(options.resume));
}

}  // namespace

SingleRun::SingleRun(const Program& program, const Options& options)
    : program_(program),
      start_(start_of(program, options)),
      every_(options.every),
      last_(start_.steps.value_or(program.can_stop() || options.watch ? never : default_steps)) {
  last_ = std::max(last_, start_.state.generation);
  add_edge_watch(program, options, recorders_);
  if (options.watch) add_watch(program, start_.state, options, recorders_);
  if (!options.checkpoint.empty()) add_checkpoint(options);
  add_outputs(program, start_.state, options, last_, recorders_);
}

void SingleRun::add_checkpoint(const Options& options) {
  require_writable(frame_path(options.checkpoint, start_.state.generation, last_));
  const auto save = [this, path = options.checkpoint](Simulation& simulation) {
    save_checkpoint(frame_path(path, simulation.state().generation, last_), simulation, start_.steps);
  };
  // Not the first state: a forgotten --resume should not destroy the old checkpoint at once.
  recorders_.push_back(periodic(start_.state.generation + 1, options.checkpoint_every, save));
}

std::int64_t SingleRun::cells() const {
  std::int64_t total = 0;
  for (const Grid& grid : program_.grids)
    if (!grid.is_view) total += cell_count(start_.state, grid);
  return total;
}

Tally SingleRun::perform(const EngineFactory& make_engine, const Listener& listener) {
  begin(make_engine, listener);
  Engine& engine = simulation_->engine();
  Slicer slicer(engine.report().pass_steps);
  // Without the time of the recorders and the listener.
  double seconds = 0;
  while (const std::int64_t steps = steps_due(slicer.steps())) {
    engine.finish();
    std::vector<Row> rows;
    const Stopwatch watch;
    simulation_->advance(reported_ + steps, every_, [&](const Row& row) { rows.push_back(row); });
    engine.finish();
    const double taken = watch.seconds();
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
  // The files are closed once they have been read.
  std::exchange(start_.fill, nullptr)(*simulation_);
  simulation_->engine().finish();
  catch_interrupts();
  reported_ = start_.state.generation;
  due_.assign(recorders_.size(), reported_);
  if (every_ > 0 && reported_ % every_ == 0) report({simulation_->observe()});
}

std::int64_t SingleRun::steps_due(std::int64_t most) {
  const State& state = simulation_->state();
  std::int64_t target = std::min({last_, max_generation, state.generation + most});
  for (std::size_t n = 0; n < recorders_.size(); ++n) {
    if (due_[n] == state.generation) due_[n] = recorders_[n]->look(*simulation_);
    target = recorders_[n]->ends_run() ? state.generation : std::min(target, due_[n]);
  }
  return state.stopped || interrupted() ? 0 : target - state.generation;
}

void SingleRun::report(const std::vector<Row>& rows) {
  if (!rows.empty()) last_row_ = rows.back().generation;
  listener_.rows(rows);
  const std::int64_t reached = simulation_->state().generation;
  listener_.progress(reached - std::exchange(reported_, reached));
}

// A result that cannot be saved does not keep the others from being saved.
Tally SingleRun::end() {
  std::exception_ptr first_failure;
  const auto attempt = [&](const std::function<void()>& work) {
    try {
      work();
    } catch (const Error&) {
      if (!first_failure) first_failure = std::current_exception();
    }
  };
  const std::int64_t reached = simulation_->state().generation;
  for (const auto& recorder : recorders_) attempt([&] { recorder->finish(*simulation_); });
  if (last_row_ != reached) attempt([&] { listener_.rows({simulation_->observe()}); });
  if (first_failure) std::rethrow_exception(first_failure);
  return {simulation_->engine().report(), size_text(program_, start_.state), cells(),
          reached - start_.state.generation, reached};
}

}  // namespace gcac::run
