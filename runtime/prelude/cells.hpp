#pragma once

// The general strategy: the loops that take a rule over every cell. A rule is a struct with
//   grid(a)                    the grid to go over
//   reach                      how far its near links go along each axis
//   width                      the cells a GPU thread takes: 1 or 4
//   draws, digits, stream(a,n) the draws that whole runs of cells make together, and their longest
//   use(n), operand(a, n)      what the cells make of such a draw, and with which threshold or bound
//   cell(a, at)                the cell's new values, or its term of a fold
//   store(a, cells)            where the new values go

#include "runtime/prelude/fields.hpp"

namespace gcac::prelude {

// No near link of an Inner cell leaves the grid. An InnerQuad cell is also cell `k` of a quad, for a k that
// the compiler knows, so that four cells' loads become one.
enum class Place { Edge, Inner, InnerQuad };

// What the cells make of a draw that they share, which decides what a site's `digits` hold.
enum class Use {
  Digits,     // Its first digits.
  Chances,    // Its first 32, to compare with any thresholds.
  OneChance,  // Whatever settles how it compares with one threshold.
  Below,      // The result of random(n).
};

// One cell's own draw, as a call.
template <auto draw, class... Operand>
GCAC_OUT_OF_LINE auto called(i64 stream, u32 x, u32 y, u32 z, Operand... operand) {
  return draw(stream, x, y, z, operand...);
}

// Whether later digits could carry into n times the first 32.
GCAC_INLINE bool is_near_carry(u32 digits, u32 n) { return digits * n > ~n; }

template <Place place, int Draws>
struct Site {
  static constexpr bool is_inner = place != Place::Edge;
  i32 x, y, z;
  i64 row;
  i32 column, k;
  u32 digits[Draws + 1];
};

template <int dx, int dy, int dz, class Field, class G, Place place, int Draws>
GCAC_INLINE typename Field::Cell read_near(const Field& field, const G& grid, const Site<place, Draws>& at,
                                           int element, typename Field::Cell outside = 0) {
  const i64 row = at.row + dy + i64(dz) * grid.height;
  if constexpr (place == Place::Edge && (dx != 0 || dy != 0 || dz != 0)) {
    return read(field, grid, element, dx != 0 ? bound<0>(grid, at.x + dx) : at.x,
                dy != 0 ? bound<1>(grid, at.y + dy) : at.y, dz != 0 ? bound<2>(grid, at.z + dz) : at.z,
                outside);
  } else if constexpr (place == Place::InnerQuad && requires { field.quad(grid, 0, 0, 0); }) {
    const auto quad = field.quad(grid, element, row, at.column + ((at.k + dx) >> 2));
    return quad.cell[(at.k + dx) & 3];
  } else {
    return field.get(grid, element, row, at.x + dx);
  }
}

// Cells first..last of one row, with what they share.
template <class Rule>
struct RowOf {
  i32 y = 0, z = 0;
  i64 row;
  i32 inner_first = 0, inner_last = 0;  // The cells between are Inner.

  template <class G>
  GCAC_INLINE RowOf(const G& grid, i64 index) : row(index) {
    if (G::rank == 3) z = i32(row / grid.height);
    if (G::rank >= 2) y = i32(row - i64(z) * grid.height);
    constexpr i32 x_reach = Rule::reach[0], y_reach = Rule::reach[1], z_reach = Rule::reach[2];
    if (y >= y_reach && y < grid.height - y_reach && z >= z_reach && z < grid.depth - z_reach)
      inner_first = x_reach, inner_last = grid.width - x_reach;
  }
};

enum class Fold { Sum, RealSum, Min, Max };

template <Fold kind, class T>
GCAC_INLINE u64 fold_term(T value) {
  if constexpr (kind == Fold::Sum)
    return u64(i64(value));
  else if constexpr (T(0.5) == T(0) || T(0.5) == T(1))
    return order_key(i64(value), kind == Fold::Min);
  else
    return order_key(f64(value), kind == Fold::Min);
}

template <Fold kind>
GCAC_INLINE u64 fold_join(u64 a, u64 b) {
  return kind == Fold::Sum ? a + b : maximum(a, b);
}

// Rule::total(a, row, column, k, cells) is the sum of the terms of those cells of one word. Min and Max are
// of terms that are true or false.
template <class Rule, Fold kind, class Arguments>
GCAC_INLINE u64 fold_run(const Arguments& a, i64 row, i32 column) {
  const i32 count = minimum(Rule::grid(a).width - column * run_cells, run_cells);
  u32 cells[4] = {~0U, ~0U, ~0U, ~0U};
  if (count < run_cells) {
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k) cells[k] = cells_between(0, count, k);
  }
  i64 total = 0;
  GCAC_UNROLL
  for (int k = 0; k < 4; ++k) total += Rule::total(a, row, column, k, cells[k]);
  return fold_term<kind>(kind == Fold::Sum   ? total
                         : kind == Fold::Max ? i64(total != 0)
                                             : i64(total == count));
}

}  // namespace gcac::prelude
