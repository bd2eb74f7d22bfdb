#pragma once

// Patterns as trees of squares, in which equal ones are shared, so that a few lines can describe more cells
// than any memory holds.

#include <array>
#include <cstdint>
#include <functional>

namespace gcac::patterns {

// A square has 2^level cells a side. The number 0 stands for an empty one.
using SquareNumber = std::uint64_t;
// North-west, north-east, south-west, south-east.
using Quarters = std::array<SquareNumber, 4>;

constexpr int tile_level = 4, tile_side = 1 << tile_level;
constexpr int picture_level = 3;  // Of the squares that a macrocell file spells out.
using Tile = std::array<std::uint8_t, std::size_t(tile_side) * tile_side>;

// Takes a tree from the leaves up, each square once, and numbers its squares.
struct TreeSink {
  std::function<SquareNumber(const Tile&)> tile;
  std::function<SquareNumber(const Quarters&)> join;
};

struct TreeSource {
  SquareNumber root = 0;
  int level = tile_level;
  std::function<Quarters(SquareNumber)> quarters;
  std::function<Tile(SquareNumber)> tile;
};

// Returns the sink's number for the root.
SquareNumber pour(const TreeSource& source, const TreeSink& sink);

}  // namespace gcac::patterns
