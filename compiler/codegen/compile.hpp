#pragma once

#include "compiler/ir/unit.hpp"
#include "compiler/strategy/schedule.hpp"
#include "runtime/engine/module.hpp"

namespace gcac::codegen {

// A unit with the hidden grids and foreaches of its running sums, and how it is to run.
struct Scheduled {
  ir::Unit unit;
  std::vector<strategy::Schedule> schedules;
};
Scheduled schedule(const ir::Unit& written, Target target, bool only_general, const Tuning& tuning = {});

// The plan that carries out a schedule, with source that compiles by itself.
Plan generate(const ir::Unit& unit, const strategy::Schedule& schedule, Target target);

// The module's program may declare more than the unit's, so a simulation must run that one.
Module compile(const ir::Unit& written, Target target, bool only_general = false, const Tuning& tuning = {});

// The end of a plan's source, without the prelude and any imports.
std::string_view own_kernels(std::string_view source);

}  // namespace gcac::codegen
