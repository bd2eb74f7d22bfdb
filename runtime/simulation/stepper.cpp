#include "runtime/simulation/stepper.hpp"

#include <utility>

#include "runtime/simulation/recorder.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::run {

Stepper::Stepper(Simulation& simulation, double unwaited_seconds)
    : simulation_(simulation),
      slicer_(simulation.engine().report().pass_steps),
      most_unwaited_(unwaited_seconds) {}

void Stepper::prepare(BatchKernel* kernel, std::int64_t every, std::int64_t last) {
  // Fewer cannot pay, and a forecast would cost more than they do.
  constexpr std::int64_t fewest_steps = 16;
  kernel_ = kernel;
  member_.reset();
  const State& state = simulation_.state();
  const std::int64_t steps = last == never ? BatchKernel::steps_to_settle : last - state.generation;
  if (kernel != nullptr && steps >= fewest_steps && !state.stopped &&
      kernel->pays(std::array{kernel->forecast(state, every).times(double(steps))}))
    member_ = kernel->admit(simulation_, every, last);
}

std::vector<Row> Stepper::take(std::int64_t steps, std::int64_t every) {
  const std::int64_t first = simulation_.state().generation;
  std::vector<Row> rows;
  const auto advance = [&] {
    if (!member_)
      return simulation_.advance(first + steps, every, [&](const Row& row) { rows.push_back(row); });
    member_->steps = steps;
    kernel_->advance(std::array{&*member_});
    rows = std::exchange(member_->rows, {});
  };
  unwaited_ += double(steps) * seconds_a_step_;
  if (unwaited_ < most_unwaited_) {
    advance();
    return rows;
  }
  unwaited_ = 0;
  simulation_.engine().finish();
  const Stopwatch watch;
  advance();
  simulation_.engine().finish();
  const double taken = watch.seconds();
  const std::int64_t steps_taken = simulation_.state().generation - first;
  seconds_ += taken;
  seconds_a_step_ = taken / double(steps_taken);
  if (const auto& plane = simulation_.program().plane; plane && plane->is_steady && every == 0)
    slicer_.outgrow(steps_taken);
  else
    slicer_.learn(steps_taken, taken);
  return rows;
}

}  // namespace gcac::run
