#pragma once

// How long work takes: on an H100, or on one core of its host. docs/performance.md has the ceilings.

#include <optional>

#include "compiler/passes/facts.hpp"
#include "runtime/engine/module.hpp"
#include "runtime/engine/tuning.hpp"

namespace gcac::strategy {

// Rough instructions for one.
double cost_of(const Instruction& instruction);
double cost_of(const passes::Body& body);

struct Work {
  double bytes = 0;       // Read plus written.
  double operations = 0;  // On single values.
  double gates = 0;       // On words of 32 cells.
};

// What a schedule is made for.
struct Aim {
  Target target;
  Tuning tuning;
};

double seconds_of(const Work& work, const Aim& aim);
// For a cell of a rule that has a pass over memory to itself, perhaps in tiles. Its operations are cost_of()
// it, unless given.
double seconds_alone(const passes::Context& context, const passes::Body& body, const Aim& aim,
                     bool is_tiled = false, std::optional<double> operations = {});

}  // namespace gcac::strategy
