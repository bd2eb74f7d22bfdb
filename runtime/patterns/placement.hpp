#pragma once

#include <span>

#include "runtime/patterns/pattern.hpp"

namespace gcac::patterns {

// The cell of a grid at which the pattern's (0, 0) goes. In a grid of the size that the pattern's rule names
// it lies where Golly puts it; in any other it is centred. A live cell outside the grid is an error, but not
// along an endless axis.
Point place(const Pattern& pattern, Point grid, std::array<bool, 2> endless = {});

// Whole rows, a byte a cell, from row `y` on.
using RowsVisitor = std::function<void(std::int64_t y, std::span<const std::uint8_t> cells)>;

// Every row of the grid with the pattern placed in it, in order, in blocks of a few megabytes.
void visit_rows(const Pattern& pattern, Point grid, const RowsVisitor& visitor);

}  // namespace gcac::patterns
