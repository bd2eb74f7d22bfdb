#include <algorithm>

#include "runtime/patterns/placement.hpp"
#include "tests/fuzz/feeds.hpp"

void gcac::fuzz::feed_pattern(const std::string& bytes) {
  // The extension counts only where no line marks the format.
  const char* const name = bytes.starts_with('!')   ? "fuzzed.cells"
                           : bytes.starts_with('*') ? "fuzzed.lif"
                                                    : "fuzzed.rle";
  const patterns::Pattern pattern = patterns::parse_pattern(bytes, name);
  // The tightest grid, so that a cell outside the measured box is outside the buffer too.
  patterns::Point grid = pattern.topology().size;
  for (const int axis : {0, 1})
    grid[axis] = std::clamp<std::int64_t>(grid[axis] > 0 ? grid[axis] : pattern.live.length(axis), 1, 200);
  patterns::visit_rows(pattern, grid, [&](std::int64_t, std::span<const std::uint8_t> cells) {
    ensure(std::ranges::max(cells) <= pattern.highest_state, "no cell is above the highest state");
  });
}
