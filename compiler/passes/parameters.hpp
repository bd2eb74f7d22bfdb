#pragma once

// What a plan may assume of the integer parameters that are no sizes.

#include "compiler/ir/unit.hpp"

namespace gcac::passes {

struct AssumableParameters {
  // Those whose defaults, and any expected values, are small. Each gets a round range that holds them.
  std::vector<ParameterRange> small;
  // The same, but that each parameter which is expected to have just one value gets only that.
  std::vector<ParameterRange> exact;
};

AssumableParameters assumable_parameters(const ir::Unit& unit);

}  // namespace gcac::passes
