#include "runtime/recording/recording.hpp"

#include <algorithm>
#include <utility>

#include "runtime/simulation/fields.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

void warn_of_flaws(Simulation& simulation) {
  const Program& program = simulation.program();
  for (const Flaw& flaw : simulation.flaws()) {
    const Grid& grid = program[program[flaw.field].grid];
    warn_sparingly(
        formatted(
            "field {}{} holds {} at generation {}, first in {}; `gcac run --check` finds where it arises",
            full_name(program, flaw.field), simulation.of_run, flaw.is_nan ? "NaN" : "an infinity",
            simulation.state().generation, cell_text(grid, simulation.state(), flaw.cell)),
        "more runs end so, and are not listed");
  }
}

}  // namespace

Listener averaged(Averages& averages, Listener listener) {
  listener.rows = [&averages](const std::vector<Row>& rows) {
    for (const Row& row : rows) averages.add(row);
  };
  return listener;
}

Listener with_period(PeriodFinder& finder, Simulation& simulation, Listener listener) {
  listener.rows = [&finder, &simulation, take = listener.rows](const std::vector<Row>& rows) {
    take(finder.completed(rows, simulation));
  };
  return listener;
}

std::shared_ptr<PeriodFinder> period_finder(const Program& program, bool has_averages) {
  if (has_averages) throw call_error("a run can give time averages or end at its period, but not both");
  return std::make_shared<PeriodFinder>(program);
}

void refuse_empty_averages(const Averaging& averaging, std::int64_t last_generation) {
  if (next_multiple(averaging.after, averaging.every) > last_generation)
    throw call_error("the run ends at generation {}, so it has nothing to average after {}; give more steps",
                     last_generation, averaging.after);
}

Recording::Recording(Simulation& simulation, Recorders recorders, std::int64_t every, std::int64_t last,
                     Listener listener)
    : simulation_(simulation),
      recorders_(std::move(recorders)),
      every_(every),
      last_(std::min(last, max_generation)),
      listener_(std::move(listener)),
      reported_(simulation.state().generation),
      due_(recorders_.size(), reported_) {
  if (every_ > 0 && reported_ % every_ == 0) report({simulation_.observe()});
}

void Recording::take_steps(Stepper& stepper, Supervisor& supervisor) {
  stepper.expect(last_, std::ranges::any_of(recorders_, &Recorder::may_end_run), every_);
  while (const std::int64_t steps = steps_due(stepper.slice_steps())) {
    Supervisor::Activity stepping = supervisor.stepping([this] { return abandon(); });
    const std::vector<Row> rows = stepper.take(steps, every_);
    stepping.reset();
    report(rows);
  }
  if (!failure_) stepper.settle();
}

void Recording::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error&) {
    if (!failure_) failure_ = std::current_exception();
  }
}

std::int64_t Recording::steps_due(std::int64_t most) {
  const State& state = simulation_.state();
  std::int64_t target = std::min(last_, state.generation + most);
  for (std::size_t n = 0; n < recorders_.size(); ++n) {
    if (due_[n] == state.generation) attempt([&] { due_[n] = recorders_[n]->look(simulation_); });
    target = recorders_[n]->ends_run() ? state.generation : std::min(target, due_[n]);
  }
  if (state.stopped || failure_ || target == state.generation || caller().interrupted()) return 0;
  for (const auto& recorder : recorders_) attempt([&] { recorder->prepare(simulation_); });
  return failure_ ? 0 : target - state.generation;
}

void Recording::report(const std::vector<Row>& rows) {
  if (!rows.empty()) last_row_ = rows.back().generation;
  const std::int64_t reached = simulation_.state().generation,
                     steps = reached - std::exchange(reported_, reached);
  attempt([&] {
    listener_.rows(rows);
    listener_.progress(steps);
  });
  if (simulation_.failure() && !failure_) failure_ = std::make_exception_ptr(simulation_.failure()->error);
}

void Recording::end() {
  if (const auto& failure = simulation_.failure(); failure && !failure->is_between_steps) {
    abandon();
    throw Error(failure->error);
  }
  for (const auto& recorder : recorders_) attempt([&] { recorder->finish(simulation_); });
  if (last_row_ != simulation_.state().generation) attempt([&] { listener_.rows({simulation_.observe()}); });
  pause();
  warn_of_flaws(simulation_);
}

void Recording::pause() const {
  if (failure_) std::rethrow_exception(failure_);
}

std::string Recording::abandon() {
  std::string advice;
  for (const auto& recorder : recorders_)
    if (const auto failure = failure_of([&] { advice += recorder->abandon(); }))
      caller().tell(failure->what());
  return advice;
}

}  // namespace gcac::run
