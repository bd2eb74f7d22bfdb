#pragma once

// What a cell of a general rule costs in one run, where the schedule's own figure has to suit them all.

#include "compiler/strategy/schedule.hpp"
#include "runtime/core/simulation.hpp"

namespace gcac {

double operations_a_cell(const strategy::Schedule& schedule, RuleId rule, Target target, const State& state);

}  // namespace gcac
