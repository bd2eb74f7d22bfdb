#pragma once

#include "runtime/core/simulation.hpp"
#include "runtime/simulation/averages.hpp"
#include "runtime/simulation/setup.hpp"

namespace gcac::run {

// How a run gets its first state: from its input files and `init`, or from a checkpoint. Whatever can be
// refused without a grid has been, so that no engine is built for a run that cannot start.
struct Start {
  State state;
  std::function<void(Simulation&)> fill;
  std::optional<std::int64_t> steps;   // The total that was asked for.
  std::shared_ptr<Averages> averages;  // So far, if the setup asks for them.
};

Start start_afresh(const Program& program, const Setup& setup);
// The same, unless the setup names a checkpoint.
Start start_of(const Program& program, const Setup& setup);

}  // namespace gcac::run
