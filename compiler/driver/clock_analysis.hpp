#pragma once

#include "compiler/ir/unit.hpp"

namespace gcac {

StepClock clock_of_step(const ir::Unit& unit);

}  // namespace gcac
