#pragma once

#include <utility>
#include <vector>

#include "runtime/core/machine.hpp"

namespace gcac {

// Values of scalar parameters.
using Settings = std::vector<std::pair<VariableId, Bits>>;

// Those of array parameters, with the elements in row-major order.
using Data = std::vector<std::pair<VariableId, std::vector<Bits>>>;

// Runs `setup`, with the user's values for parameters. Refuses a failed requirement or a bad extent.
State configure(const Program& program, const Settings& parameters, std::int64_t seed, const Data& data = {});

// The state with those parameters changed, and all that `setup` derives from them. Central variables stay,
// and a run that had stopped may go on. Refuses a change of a grid's size too.
State reconfigured(const Program& program, const State& state, const Settings& changes,
                   const Data& data = {});

// Refuses a size that is past the limits, or that the grid's boundary cannot have.
void check_extents(const Program& program, const Grid& grid, const Coordinates& extents);

}  // namespace gcac
