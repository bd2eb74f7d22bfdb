#include "runtime/simulation/stepper.hpp"

#include <utility>

#include "runtime/cpu/parallel_for.hpp"
#include "runtime/simulation/recorder.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::run {
namespace {

// Compilers get only CPUs that the steps leave idle.
Autotuner::Policy policy_for(const EngineReport& engine) {
  constexpr int most_compilers = 4;
  const int threads = engine.backend == "cuda" ? cpu::default_threads() : 0;
  return {.compilers = threads < 2 ? 0 : std::clamp(threads / 4, 1, most_compilers),
          .compile_seconds = engine.compile_seconds};
}

}  // namespace

Stepper::Stepper(Simulation& simulation, double unwaited_seconds,
                 const std::optional<Autotuner::Policy>& policy)
    : simulation_(simulation),
      slicer_(simulation.engine().report().pass_steps),
      most_unwaited_(unwaited_seconds) {
  if (Rescheduling* const engine = rescheduling_of(simulation.engine());
      engine != nullptr && engine->variants())
    autotuner_.emplace(*engine, policy ? *policy : policy_for(simulation.engine().report()));
}

std::int64_t Stepper::slice_steps() const {
  return is_tuned() ? autotuner_->slice_steps(slicer_.steps()) : slicer_.steps();
}

void Stepper::expect(std::int64_t last, bool may_end_early, std::int64_t every) {
  if (is_tuned())
    autotuner_->expect(last - simulation_.state().generation,
                       may_end_early || last == never || simulation_.program().can_stop(), every);
}

void Stepper::settle() {
  if (is_tuned()) autotuner_->settle();
}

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
  const bool is_cut = steps < slice_steps();
  if (is_tuned()) autotuner_->prepare_slice();
  // Shorter slices share their passes, so the time of one by itself would mislead the autotuner.
  const bool stands_alone = double(steps) * seconds_a_step_ >= most_unwaited_;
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
  if (is_tuned() && stands_alone) autotuner_->learn(steps_taken, taken, is_cut);
  return rows;
}

}  // namespace gcac::run
