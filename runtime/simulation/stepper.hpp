#pragma once

#include <cmath>

#include "runtime/core/simulation.hpp"
#include "runtime/simulation/slicer.hpp"

namespace gcac::run {

// Takes a simulation forward a slice at a time, and learns how long its steps take.
class Stepper {
 public:
  // Up to `unwaited_seconds` of work may be left with the engine, so that short calls share passes and
  // launches. The simulation must outlive the stepper.
  explicit Stepper(Simulation& simulation, double unwaited_seconds = 0);

  std::int64_t slice_steps() const { return slicer_.steps(); }

  // Returns the rows of the generations that are multiples of `every`.
  std::vector<Row> take(std::int64_t steps, std::int64_t every);

  // Of the slices that were waited for.
  double seconds() const { return seconds_; }

 private:
  Simulation& simulation_;
  Slicer slicer_;
  double most_unwaited_, unwaited_ = 0;
  double seconds_a_step_ = HUGE_VAL;
  double seconds_ = 0;
};

}  // namespace gcac::run
