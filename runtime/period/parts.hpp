#pragma once

// Proves that a pattern is parts which each repeat by themselves, as the ash and the gliders of a soup do.
//
// Cells more than twice the step's reach apart have no neighbour in common, so groups that stay so far apart
// evolve as each would alone. If each comes back, moved or not, and no two will ever come nearer than that,
// then the whole future is known.

#include <map>

#include "runtime/period/recurrence.hpp"

namespace gcac::run {

struct LiveCell {
  Coordinates place;
  std::string value;
};

// In the order of their places.
using LiveCells = std::vector<LiveCell>;

// Along the endless axes, if the same takes each cell of `before` to one of `after`.
std::optional<Coordinates> displacement_between(const LiveCells& before, const LiveCells& after,
                                                const std::array<bool, 3>& endless);

// Where cells have been live, over some generations.
class Envelope {
 public:
  Envelope(std::int64_t reach, const std::array<bool, 3>& endless) : gap_(2 * reach), endless_(endless) {}

  void clear() { blocks_.clear(); }
  void add(const LiveCells& cells);
  // Between the first of those generations and the last.
  std::optional<Motion> motion_of_parts(const LiveCells& before, const LiveCells& after) const;

 private:
  struct Part {
    plane::Box envelope;
    LiveCells before, after;
    Coordinates displacement = {};
  };

  // Blocks are `gap_` cells a side, so only cells of neighbouring ones can be near.
  Coordinates block_of(const Coordinates& place) const;
  std::vector<Part> parts_of(const LiveCells& before, const LiveCells& after) const;
  bool will_meet(const Part& a, const Part& b) const;

  std::int64_t gap_;
  std::array<bool, 3> endless_;
  std::map<Coordinates, plane::Box> blocks_;
};

// From a cell to those that touch it along these axes.
std::vector<Coordinates> offsets_around(const std::array<bool, 3>& axes);

inline Coordinates sum_of(const Coordinates& a, const Coordinates& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}

}  // namespace gcac::run
