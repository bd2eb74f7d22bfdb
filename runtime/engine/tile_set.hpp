#pragma once

#include <cstdint>
#include <vector>

namespace gcac {

// Tiles from `left` up to `right`, and from `top` up to `bottom`.
struct TileBox {
  int left = 0, right = 0, top = 0, bottom = 0;

  int area() const { return (right - left) * (bottom - top); }
  bool operator==(const TileBox&) const = default;
};

// Some of the tiles of a grid.
struct TileSet {
  int across = 0, down = 0;
  std::vector<std::uint8_t> flags;  // Row by row.

  TileBox whole() const { return {0, across, 0, down}; }
  // With all that lie so near to one of them, round the edges too.
  TileSet dilated(int by_columns, int by_rows) const;
  void include(const TileSet& other);
  // Boxes that have them all, and little area, where each box counts as so many tiles more.
  std::vector<TileBox> cover(double box_cost) const;
};

}  // namespace gcac
