#pragma once

#include <algorithm>

#include "runtime/core/program.hpp"

namespace gcac::plane {

// The cells from `low` up to, and without, `high`.
struct Box {
  Coordinates low = {}, high = {};

  static Box at(const Coordinates& corner, const Coordinates& size) {
    return {corner, {corner[0] + size[0], corner[1] + size[1], corner[2] + size[2]}};
  }
  std::int64_t length(int axis) const { return high[axis] - low[axis]; }
  std::int64_t cells() const { return length(0) * length(1) * length(2); }
  bool empty() const { return low[0] >= high[0] || low[1] >= high[1] || low[2] >= high[2]; }
  Box moved(const Coordinates& by) const {
    return {{low[0] + by[0], low[1] + by[1], low[2] + by[2]},
            {high[0] + by[0], high[1] + by[1], high[2] + by[2]}};
  }
  Box within(Box other) const {
    for (int axis = 0; axis < 3; ++axis) {
      other.low[axis] = std::max(low[axis], other.low[axis]);
      other.high[axis] = std::min(high[axis], other.high[axis]);
    }
    return other;
  }
  Box joined(Box other) const {
    if (other.empty() || empty()) return empty() ? other : *this;
    for (int axis = 0; axis < 3; ++axis) {
      other.low[axis] = std::min(low[axis], other.low[axis]);
      other.high[axis] = std::max(high[axis], other.high[axis]);
    }
    return other;
  }
  // Of a cell in an array of the box, with x fastest.
  std::int64_t number_of(std::int64_t x, std::int64_t y, std::int64_t z) const {
    return ((z - low[2]) * length(1) + y - low[1]) * length(0) + x - low[0];
  }
  bool operator==(const Box&) const = default;
};

}  // namespace gcac::plane
