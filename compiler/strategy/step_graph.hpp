#pragma once

// The order of a step's foreaches and folds, as far as it is the same at every step.

#include <vector>

#include "compiler/ir/unit.hpp"
#include "compiler/passes/facts.hpp"

namespace gcac::strategy {

// Foreaches over one domain that always run whole and in a row, with no look at a grid between. Any of them
// that are neighbours may be fused.
struct Sequence {
  std::vector<RuleId> rules;
  RuleId next_fold;  // What control code most likely asks of the grids next, if that is a fold.
};

std::vector<Sequence> step_graph(const ir::Unit& unit, const passes::Context& context);

}  // namespace gcac::strategy
