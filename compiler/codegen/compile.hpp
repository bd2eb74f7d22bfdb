#pragma once

#include "compiler/ir/unit.hpp"
#include "compiler/strategy/schedule.hpp"
#include "runtime/engine/module.hpp"

namespace gcac::codegen {

// The plan that carries out a schedule, with source that compiles by itself.
Plan generate(const ir::Unit& unit, const strategy::Schedule& schedule, Target target);

Module compile(const ir::Unit& unit, Target target, bool only_general = false);

}  // namespace gcac::codegen
