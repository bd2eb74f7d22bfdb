#pragma once

#include <string>

#include "compiler/strategy/schedule.hpp"
#include "runtime/core/machine.hpp"

namespace gcac {

// A schedule in words, for a run with these extents. docs/strategies.md tells how to read it.
std::string explanation(const ir::Unit& unit, const strategy::Schedule& schedule, Target target,
                        const State& state);

}  // namespace gcac
