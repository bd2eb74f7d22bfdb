#pragma once

// Integer sums may be reordered. So a rule's loop over a wide neighborhood becomes a few loads from hidden
// grids, which hidden foreaches fill with running sums just before the rule.

#include <functional>

#include "compiler/ir/unit.hpp"

namespace gcac::sums {

// `is_fast` tells whether a rule, as it is written, gets a strategy that running sums would not beat. It is
// asked only where the loops may be short enough to unroll. Ids keep their meanings, and new ones follow.
ir::Unit with_running_sums(const ir::Unit& unit, const std::function<bool(RuleId)>& is_fast);

}  // namespace gcac::sums
