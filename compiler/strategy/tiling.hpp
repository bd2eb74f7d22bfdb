#pragma once

// On a GPU, a rule that reads many neighbours or many entries of a table works on tiles: a block copies its
// cells and their halo to shared memory, with the boundary applied, and each thread takes a pack of cells.

#include <map>
#include <optional>
#include <set>
#include <span>

#include "compiler/passes/divergence.hpp"
#include "runtime/engine/module.hpp"

namespace gcac::strategy {

struct Tiling {
  CellTile tile;
  std::map<FieldId, passes::Box> staged;
  std::set<VariableId> tables;  // Those that are copied too.
  int unroll = 1;               // How many trips of an innermost loop there is room to unroll.
};

std::optional<Tiling> choose_tiling(const passes::Context& context, std::span<const Storage> storage,
                                    const passes::Body& body, std::optional<int> most_cells = {});

}  // namespace gcac::strategy
