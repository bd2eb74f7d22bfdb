#pragma once

#include "runtime/autotuner/autotuner.hpp"
#include "runtime/core/simulation.hpp"

namespace gcac::run {

struct Tuned {
  Tuning best;
  bool is_finished = false;
};

// Takes steps until every candidate has been tried, or the program stops; the cache keeps the best. They are
// timed as in a run that observes after `every` steps, or with 0 never. The engine must have variants.
Tuned tune(Simulation& simulation, std::int64_t every,
           const std::function<void(const Autotuner::Outcome&)>& on_outcome);

}  // namespace gcac::run
