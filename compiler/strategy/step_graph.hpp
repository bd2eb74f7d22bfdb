#pragma once

// The order of a step's foreaches, folds and reads, as far as it is the same at every step.

#include <map>
#include <vector>

#include "compiler/ir/unit.hpp"
#include "compiler/passes/facts.hpp"
#include "runtime/engine/module.hpp"

namespace gcac::strategy {

constexpr int endless_steps = 1 << 30;

// Foreaches over one domain that always run whole and in a row, with no look at a grid between. Any of them
// that are neighbours may be fused.
struct Sequence {
  std::vector<RuleId> rules;
  std::vector<Observation> observations;  // What control code always asks for before the next foreach.
  int repeats = 1;                        // How often it may be expected to run with no other between.
};

std::vector<Sequence> step_graph(const ir::Unit& unit, const passes::Context& context);

// How often a step calls each foreach and fold, counting conditions as true and unknown loops as one trip.
std::map<RuleId, double> calls_a_step(const passes::Context& context);

}  // namespace gcac::strategy
