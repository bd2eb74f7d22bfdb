#pragma once

// Before a rule reads a field, the cells just beyond a `clamp` or `mirror` boundary take the values that a
// link would find there. The rule's arithmetic is then the same as anywhere. This serves x, and y in three
// dimensions: the axis that a strip goes along would need rows that it has not reached.

#include "runtime/prelude/strips.hpp"

namespace gcac::prelude {

// How far inward ghost n finds its value. On a tiny grid that is an earlier ghost at the other end.
template <Boundary kind, int n>
constexpr int inward = kind == Boundary::Mirror ? 2 * n + 1 : 1;

template <class S, class Mask, class T>
GCAC_INLINE T masked(const Mask& mask, const T& yes, const T& no) {
  if constexpr (StripOfBits<S>)
    return (yes & mask) | (no & ~mask);
  else
    return mask ? yes : no;
}

// Which of a lane's cells are the ghosts of a row, from the nearest on.
template <class Mask, int Reach>
struct GhostColumns {
  Patch<Mask, 1> west[Reach], east[Reach];

  template <class S>
  GCAC_INLINE void find(const S& strip) {
    GCAC_UNROLL
    for (int n = 0; n < Reach; ++n) {
      west[n] = column_at(strip, -1 - n);
      east[n] = column_at(strip, strip.grid.width + n);
    }
  }
};

template <int reach, int n = 0, class T, int Rows, class Columns, class S>
GCAC_INLINE void fill_ghost_columns(Patch<T, Rows>& patch, const Columns& ghosts, const S& strip) {
  constexpr int distance = inward<S::along_x, n>, k = (-1 - n) & 3;
  const Patch<T, Rows> from_east = shifted<distance>(patch, strip),
                       from_west = shifted<-distance>(patch, strip);
  GCAC_UNROLL
  for (int i = 0; i < 4 * Rows; ++i) {
    if (i % 4 == k) patch[i] = masked<S>(ghosts.west[n][k], from_east[i], patch[i]);
    if (S::widths != Width::Aligned || i % 4 == n % 4)
      patch[i] = masked<S>(ghosts.east[n][i % 4], from_west[i], patch[i]);
  }
  if constexpr (n + 1 < reach) fill_ghost_columns<reach, n + 1>(patch, ghosts, strip);
}

template <int reach, int n = 0, class T, int Rows, class S>
GCAC_INLINE void fill_ghost_rows(Patch<T, Rows>& patch, const S& strip) {
  constexpr int distance = inward<S::along_y, n>;
  const Patch<T, Rows> north = from_row<-distance>(patch, strip), south = from_row<distance>(patch, strip);
  GCAC_UNROLL
  for (int i = 0; i < 4 * Rows; ++i) {
    const i32 y = strip.first_y + i / 4;
    patch[i] = y == -1 - n ? south[i] : y == strip.grid.height + n ? north[i] : patch[i];
  }
  if constexpr (n + 1 < reach) fill_ghost_rows<reach, n + 1>(patch, strip);
}

// In three dimensions most strips take this form of the step, so those that are clear of an edge skip its
// part.
template <int columns, int rows, class T, int Rows, class Columns, class S>
GCAC_INLINE Patch<T, Rows> with_ghosts(Patch<T, Rows> patch, const Columns& ghosts, const S& strip) {
  if constexpr (columns > 0)
    if (S::rank < 3 || strip.meets_row_end) fill_ghost_columns<columns>(patch, ghosts, strip);
  if constexpr (rows > 0)
    if (strip.meets_y_edge) {
      const int crossings = strip.crossings;
      fill_ghost_rows<rows>(patch, strip);
      // Which half of the shared memory comes next must not depend on the branch.
#ifdef __CUDACC__
      if constexpr (S::warps > 1) __syncthreads();
#endif
      strip.crossings = crossings;
    }
  return patch;
}

}  // namespace gcac::prelude
