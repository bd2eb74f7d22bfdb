#pragma once

// Integer sums may be reordered. So a rule's loop over a wide neighborhood becomes a few loads from hidden
// grids, which hidden foreaches fill with running sums just before the rule.

#include <functional>
#include <optional>

#include "compiler/ir/unit.hpp"
#include "compiler/sums/convolutions.hpp"

namespace gcac::sums {

// What is known of the unit once it is scheduled as it was written. That takes time, so it is seldom asked.
struct AsWritten {
  std::function<bool(RuleId)> is_fast;  // Whether it gets a strategy that running sums would not beat.
  std::function<LikelyRanges()> likely_ranges;
};

// Nothing, if no loop gains. Ids keep their meanings, and new ones follow.
std::optional<ir::Unit> with_running_sums(const ir::Unit& unit, const AsWritten& as_written);

}  // namespace gcac::sums
