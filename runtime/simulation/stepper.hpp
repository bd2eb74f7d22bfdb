#pragma once

#include <cmath>

#include "runtime/autotuner/autotuner.hpp"
#include "runtime/engine/batch_kernel.hpp"
#include "runtime/simulation/slicer.hpp"

namespace gcac::run {

// Takes a simulation forward a slice at a time, and learns how long its steps take.
class Stepper {
 public:
  // Up to `unwaited_seconds` of work may be left with the engine, so that short calls share passes and
  // launches. The simulation must outlive the stepper.
  explicit Stepper(Simulation& simulation, double unwaited_seconds = 0,
                   const std::optional<Autotuner::Policy>& policy = {});

  std::int64_t slice_steps() const;
  const std::optional<Autotuner>& autotuner() const { return autotuner_; }

  // Before the slices up to `last`, which may be `never`. A recorder may end them early.
  void expect(std::int64_t last, bool may_end_early, std::int64_t every);
  void settle();  // After them.

  // Has the steps up to `last` taken in the batch kernel, which may be null, if that pays. `last` may be
  // `never`. Call it again after any other use of the simulation.
  void prepare(BatchKernel* kernel, std::int64_t every, std::int64_t last);

  // Returns the rows of the generations that are multiples of `every`, and perhaps of the last.
  std::vector<Row> take(std::int64_t steps, std::int64_t every);

  // Of the slices that were waited for.
  double seconds() const { return seconds_; }

 private:
  // The batch kernel has only one schedule.
  bool is_tuned() const { return autotuner_ && !member_; }

  Simulation& simulation_;
  Slicer slicer_;
  std::optional<Autotuner> autotuner_;
  BatchKernel* kernel_ = nullptr;
  std::optional<BatchKernel::Member> member_;
  double most_unwaited_, unwaited_ = 0;
  double seconds_a_step_ = HUGE_VAL;
  double seconds_ = 0;
};

}  // namespace gcac::run
