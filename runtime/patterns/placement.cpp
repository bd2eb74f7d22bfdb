#include "runtime/patterns/placement.hpp"

#include <algorithm>
#include <vector>

#include "runtime/support/error.hpp"

namespace gcac::patterns {

Point place(const Pattern& pattern, Point grid, std::array<bool, 2> endless) {
  const Box& live = pattern.live;
  if ((!endless[0] && live.length(0) > grid[0]) || (!endless[1] && live.length(1) > grid[1]))
    throw input_error(pattern.name,
                      "the pattern is {}x{} cells and does not fit the grid of {}x{}; give a larger --size",
                      live.length(0), live.length(1), grid[0], grid[1]);
  const Topology own = pattern.topology();
  Point offset;
  for (const int axis : {0, 1}) {
    // A declared box may be larger than the grid, with the live cells in any part of it.
    const Box& centred = pattern.frame.length(axis) <= grid[axis] ? pattern.frame : live;
    const bool as_in_golly = pattern.origin && own.size[axis] == grid[axis];
    offset[axis] = grid[axis] / 2 +
                   (as_in_golly ? (*pattern.origin)[axis] : -centred.low[axis] - centred.length(axis) / 2);
    if (!live.empty() && !endless[axis] &&
        (live.low[axis] + offset[axis] < 0 || live.high[axis] + offset[axis] > grid[axis]))
      throw input_error(pattern.name, "the pattern's position puts live cells outside its own grid of {}x{}",
                        grid[0], grid[1]);
  }
  return offset;
}

void visit_rows(const Pattern& pattern, Point grid, const RowsVisitor& visitor) {
  constexpr std::int64_t block_cells = 1 << 22;
  const Point offset = place(pattern, grid);
  const std::int64_t width = grid[0];
  const std::int64_t block_rows = std::clamp<std::int64_t>(block_cells / width, 1, grid[1]);
  std::vector<std::uint8_t> block(block_rows * width);
  std::int64_t top = 0;
  const auto deliver = [&] {
    visitor(top, std::span(block).first(std::min(block_rows, grid[1] - top) * width));
    std::ranges::fill(block, 0);
    top += block_rows;
  };
  pattern.visit([&](const Run& run) {
    const std::int64_t y = run.y + offset[1];
    while (y >= top + block_rows) deliver();
    std::fill_n(&block[(y - top) * width + run.x + offset[0]], run.length, run.state);
  });
  while (top < grid[1]) deliver();
}

}  // namespace gcac::patterns
