#include "runtime/simulation/stepper.hpp"

#include "runtime/support/progress.hpp"

namespace gcac::run {

Stepper::Stepper(Simulation& simulation, double unwaited_seconds)
    : simulation_(simulation),
      slicer_(simulation.engine().report().pass_steps),
      most_unwaited_(unwaited_seconds) {}

std::vector<Row> Stepper::take(std::int64_t steps, std::int64_t every) {
  const std::int64_t first = simulation_.state().generation;
  std::vector<Row> rows;
  const auto advance = [&] {
    simulation_.advance(first + steps, every, [&](const Row& row) { rows.push_back(row); });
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
  slicer_.learn(steps_taken, taken);
  return rows;
}

}  // namespace gcac::run
