#include "runtime/simulation/tune.hpp"

#include "runtime/cpu/parallel_for.hpp"
#include "runtime/engine/workspace.hpp"
#include "runtime/simulation/recorder.hpp"
#include "runtime/simulation/stepper.hpp"
#include "runtime/support/caller.hpp"

namespace gcac::run {

Tuned tune(Simulation& simulation, std::int64_t every,
           const std::function<void(const Autotuner::Outcome&)>& on_outcome) {
  grids_of(simulation.engine()).workspace.idle_tiles().never_skip();
  // On a CPU, a compiler would disturb the steps that are being timed.
  const bool is_gpu = simulation.engine().report().backend == "cuda";
  Stepper stepper(simulation, 0,
                  Autotuner::Policy{.compilers = is_gpu ? std::max(cpu::default_threads() / 2, 1) : 1,
                                    .waits = true,
                                    .is_eager = true,
                                    .on_outcome = on_outcome});
  stepper.expect(never, true, every);
  const Autotuner& autotuner = stepper.autotuner().value();
  while (!autotuner.is_finished() && !simulation.state().stopped) {
    end_if_interrupted();
    stepper.take(stepper.slice_steps(), every);
    if (simulation.failure()) throw Error(simulation.failure()->error);
  }
  return {autotuner.best(), autotuner.is_finished()};
}

}  // namespace gcac::run
