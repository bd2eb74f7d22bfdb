#include "runtime/engine/tile_set.hpp"

#include <algorithm>

namespace gcac {
namespace {

class Coverer {
 public:
  Coverer(const TileSet& tiles, double box_cost)
      : pitch_(tiles.across + 1), box_cost_(box_cost), sums_(std::size_t(pitch_) * (tiles.down + 1)) {
    for (int y = 0; y < tiles.down; ++y)
      for (int x = 0, in_row = 0; x < tiles.across; ++x) {
        in_row += tiles.flags[y * tiles.across + x];
        sums_[(y + 1) * pitch_ + x + 1] = sums_[y * pitch_ + x + 1] + in_row;
      }
  }

  // Adds the box's own, or those of its halves if they cost less. Returns the cost.
  double cover(TileBox box, std::vector<TileBox>& boxes) const {
    if (count(box) == 0) return 0;
    box = shrunk(box);
    const double whole = box.area() + box_cost_;
    const std::size_t before = boxes.size();
    if (count(box) + 2 * box_cost_ < whole) {
      TileBox first = box, second = box;
      if (box.right - box.left > box.bottom - box.top)
        first.right = second.left = (box.left + box.right) / 2;
      else
        first.bottom = second.top = (box.top + box.bottom) / 2;
      if (const double halves = cover(first, boxes) + cover(second, boxes); halves < whole) return halves;
    }
    boxes.resize(before);
    boxes.push_back(box);
    return whole;
  }

 private:
  int count(const TileBox& box) const {
    return sums_[box.bottom * pitch_ + box.right] - sums_[box.bottom * pitch_ + box.left] -
           sums_[box.top * pitch_ + box.right] + sums_[box.top * pitch_ + box.left];
  }

  TileBox shrunk(TileBox box) const {
    while (count({box.left, box.left + 1, box.top, box.bottom}) == 0) ++box.left;
    while (count({box.right - 1, box.right, box.top, box.bottom}) == 0) --box.right;
    while (count({box.left, box.right, box.top, box.top + 1}) == 0) ++box.top;
    while (count({box.left, box.right, box.bottom - 1, box.bottom}) == 0) --box.bottom;
    return box;
  }

  int pitch_;
  double box_cost_;
  std::vector<int> sums_;  // Of the tiles above and to the left.
};

}  // namespace

TileSet TileSet::dilated(int by_columns, int by_rows) const {
  const auto spread = [&](const TileSet& from, int distance, bool is_across) {
    TileSet to = {across, down, std::vector<std::uint8_t>(flags.size())};
    const int length = is_across ? across : down, reach = std::min(distance, length / 2);
    for (auto at = std::ranges::find(from.flags, 1); at != from.flags.end();
         at = std::find(at + 1, from.flags.end(), 1)) {
      const auto [y, x] = std::div(int(at - from.flags.begin()), across);
      for (int offset = length - reach; offset <= length + reach; ++offset)
        to.flags[is_across ? y * across + (x + offset) % across : (y + offset) % down * across + x] = 1;
    }
    return to;
  };
  return spread(spread(*this, by_columns, true), by_rows, false);
}

void TileSet::include(const TileSet& other) {
  for (std::size_t n = 0; n < flags.size(); ++n) flags[n] |= other.flags[n];
}

std::vector<TileBox> TileSet::cover(double box_cost) const {
  std::vector<TileBox> boxes;
  Coverer(*this, box_cost).cover(whole(), boxes);
  return boxes;
}

}  // namespace gcac
