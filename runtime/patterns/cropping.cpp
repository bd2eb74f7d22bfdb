#include "runtime/patterns/cropping.hpp"

#include <algorithm>

namespace gcac::patterns {
namespace {

// Has the box leave out the longest gap around a ring.
void skip_longest_gap(const std::vector<bool>& is_taken, int axis, Box& box) {
  const std::int64_t extent = std::ssize(is_taken);
  for (std::int64_t at = box.low[axis] + 1, end = at; at < extent; ++at) {
    if (!is_taken[at]) continue;
    if (end + extent - at < box.length(axis)) {
      box.low[axis] = at;
      box.high[axis] = end + extent;
    }
    end = at + 1;
  }
}

Box box_around(const RunSource& source, std::array<bool, 2> wraps, Point size) {
  std::array is_taken = {std::vector<bool>(wraps[0] ? size[0] : 0),
                         std::vector<bool>(wraps[1] ? size[1] : 0)};
  Box box;
  source([&](const Run& run) {
    box.include({{run.x, run.y}, {run.x + run.length, run.y + 1}});
    if (wraps[0]) std::fill_n(is_taken[0].begin() + run.x, run.length, true);
    if (wraps[1]) is_taken[1][run.y] = true;
  });
  for (const int axis : {0, 1}) skip_longest_gap(is_taken[axis], axis, box);
  return box;
}

}  // namespace

RunSource cropped(const RunSource& source, std::array<bool, 2> wraps, Heading& heading) {
  const Point size = heading.size;
  const Box box = box_around(source, wraps, size);
  for (const int axis : {0, 1}) {
    heading.corner[axis] += box.low[axis];
    heading.size[axis] = box.length(axis);
  }
  return [source, size, box](const RunVisitor& visitor) {
    std::vector<Run> past_edge;  // Of the row in hand.
    const auto end_row = [&] {
      for (const Run& run : past_edge) visitor(run);
      past_edge.clear();
    };
    std::vector<std::int64_t> tops = {box.low[1]};
    if (box.high[1] > size[1]) tops.push_back(box.low[1] - size[1]);
    for (const std::int64_t top : tops)
      source([&](Run run) {
        run.x -= box.low[0];
        run.y -= top;
        if (run.y < 0 || run.y >= box.length(1)) return;
        if (!past_edge.empty() && past_edge[0].y != run.y) end_row();
        if (run.x >= 0) return visitor(run);
        run.x += size[0];
        past_edge.push_back(run);
      });
    end_row();
  };
}

}  // namespace gcac::patterns
