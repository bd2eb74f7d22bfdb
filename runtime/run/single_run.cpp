#include "runtime/run/single_run.hpp"

#include <algorithm>
#include <exception>

#include "runtime/run/checkpoint.hpp"
#include "runtime/run/edge_watch.hpp"
#include "runtime/run/fields.hpp"
#include "runtime/run/file_names.hpp"
#include "runtime/run/interrupt.hpp"
#include "runtime/run/outputs.hpp"
#include "runtime/run/watch.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::run {
namespace {

// How many steps to ask for at once: enough that waiting for the engine costs nothing, and few enough that
// the progress bar moves and Ctrl-C is felt.
class Slicer {
 public:
  // A slice is whole passes, however long one takes: the steps left over would each cost a pass of their own.
  explicit Slicer(std::int64_t pass_steps) : pass_steps_(pass_steps), steps_(pass_steps) {}

  std::int64_t steps() const { return steps_; }

  void learn(std::int64_t steps_run, double seconds) {
    const double fitting = double(steps_run) * slice_seconds / std::max(seconds, 1e-9);
    // A slice that a recorder cut short says little about a longer one.
    const double most = std::max(double(steps_run) * most_growth, double(steps_));
    steps_ = std::int64_t(std::clamp(fitting, 1.0, std::min(most, most_steps)));
    steps_ = std::max(pass_steps_, steps_ - steps_ % pass_steps_);
  }

 private:
  static constexpr double slice_seconds = 0.1;
  static constexpr double most_growth = 64;
  static constexpr double most_steps = 1 << 20;

  std::int64_t pass_steps_;
  std::int64_t steps_;
};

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
  Simulation simulation(program_, start_.state, make_engine);
  // The files are closed once they have been read.
  std::exchange(start_.fill, nullptr)(simulation);
  simulation.engine().finish();
  catch_interrupts();
  if (every_ > 0 && start_.state.generation % every_ == 0) {
    listener.rows({simulation.observe()});
    last_row_ = start_.state.generation;
  }
  const double seconds = run_steps(simulation, listener);
  finish(simulation, listener);
  const std::int64_t reached = simulation.state().generation;
  return {simulation.engine().report(),
          size_text(program_, start_.state),
          cells(),
          reached - start_.state.generation,
          reached,
          seconds};
}

// Returns the time that the steps took, without that of the recorders and the listener.
double SingleRun::run_steps(Simulation& simulation, const Listener& listener) {
  const State& state = simulation.state();
  std::vector<std::int64_t> due(recorders_.size(), state.generation);
  Slicer slicer(simulation.engine().report().pass_steps);
  double seconds = 0;
  while (true) {
    std::int64_t target = std::min({last_, max_generation, state.generation + slicer.steps()});
    for (std::size_t n = 0; n < recorders_.size(); ++n) {
      if (due[n] == state.generation) due[n] = recorders_[n]->look(simulation);
      target = recorders_[n]->ends_run() ? state.generation : std::min(target, due[n]);
    }
    if (target == state.generation || state.stopped || interrupted()) return seconds;

    simulation.engine().finish();
    const std::int64_t before = state.generation;
    std::vector<Row> rows;
    const Stopwatch watch;
    simulation.advance(target, every_, [&](const Row& row) { rows.push_back(row); });
    simulation.engine().finish();
    const double taken = watch.seconds();
    seconds += taken;
    slicer.learn(state.generation - before, taken);
    if (!rows.empty()) last_row_ = rows.back().generation;
    listener.rows(rows);
    listener.progress(state.generation - before);
  }
}

// A result that cannot be saved does not keep the others from being saved.
void SingleRun::finish(Simulation& simulation, const Listener& listener) {
  std::exception_ptr first_failure;
  const auto attempt = [&](const std::function<void()>& work) {
    try {
      work();
    } catch (const Error&) {
      if (!first_failure) first_failure = std::current_exception();
    }
  };
  for (const auto& recorder : recorders_) attempt([&] { recorder->finish(simulation); });
  if (last_row_ != simulation.state().generation) attempt([&] { listener.rows({simulation.observe()}); });
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace gcac::run
