#pragma once

#include "compiler/ir/unit.hpp"

namespace gcac {

// The same, with the run::StepClock of its step.
ir::Unit with_clock(ir::Unit unit);

}  // namespace gcac
