#pragma once

// Streaming for fields that are arrays: a lane holds a quad of cells. Only a GPU does this.

#include "runtime/prelude/strips.hpp"

namespace gcac::prelude {

template <class T, int Rows, class Stored, class S>
GCAC_INLINE void load_patch(Patch<T, Rows>& patch, const Array<Stored>& field, int element, const S& strip,
                            i32 position) {
  // All lanes take the same way, or the loads of one way would wait for those of the other.
  if (S::is_border && S::along_x == Boundary::Wrap && (S::widths == Width::Ragged || strip.meets_seam())) {
    strip.look_ahead(position, [&](i32 at) {
      return &field.quad(strip.grid, element, strip.row_at(at, 0), strip.columns[0]);
    });
    // A tile would spill the cells' offsets, if ptxas could see that they are the same at each position.
    const i32 zero = S::warps > 1 ? position >> 31 : 0;
    GCAC_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const Stored* const cells = field.quad(strip.grid, element, strip.row_at(position, row), 0).cell;
      GCAC_UNROLL
      for (int k = 0; k < 4; ++k) patch[4 * row + k] = T(cells[u32(strip.x(0, k + zero))]);
    }
    return;
  }
  GCAC_UNROLL
  for (int row = 0; row < Rows; ++row) {
    const auto quad_at = [&](i32 at) {
      return &field.quad(strip.grid, element, strip.row_at(at, row), strip.columns[0]);
    };
    strip.look_ahead(position, quad_at);
    const Quad<Stored> quad = *quad_at(position);
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k) patch[4 * row + k] = T(quad.cell[k]);
  }
}

template <class T, int Rows, int Width, bool Signed, StripOfValues S>
GCAC_INLINE void load_patch(Patch<T, Rows>& patch, const Planes<Width, Signed>& field, int element,
                            const S& strip, i32 position) {
  patch = each<Rows>([&](int i) {
    return T(field.get(strip.grid, element, strip.row_at(position, i / 4), strip.x(0, i % 4)));
  });
}

template <class T, int Rows, class Stored, class S>
GCAC_INLINE void store_patch(const Patch<T, Rows>& patch, const Array<Stored>& field, int element,
                             const S& strip, i32 position) {
  GCAC_UNROLL
  for (int row = 0; row < Rows; ++row)
    if (const T* cells = &patch[4 * row]; strip.lanes.stores(0) && strip.stores_row(row))
      field.quad(strip.grid, element, strip.row_at(position, row), strip.columns[0]) = {
          {Stored(cells[0]), Stored(cells[1]), Stored(cells[2]), Stored(cells[3])}};
}

// The patch that lies `dx` cells further along x.
template <int dx, class T, int Rows, StripOfValues S>
GCAC_INLINE Patch<T, Rows> shifted(const Patch<T, Rows>& patch, const S& strip) {
  Patch<T, Rows> result;
  GCAC_UNROLL
  for (int i = 0; i < 4 * Rows; i += 4) {
    result[i] = from_lane<(dx >> 2)>(strip.lanes, patch[i + (dx & 3)]);
    result[i + 1] = from_lane<((dx + 1) >> 2)>(strip.lanes, patch[i + ((dx + 1) & 3)]);
    result[i + 2] = from_lane<((dx + 2) >> 2)>(strip.lanes, patch[i + ((dx + 2) & 3)]);
    result[i + 3] = from_lane<((dx + 3) >> 2)>(strip.lanes, patch[i + ((dx + 3) & 3)]);
  }
  if constexpr (S::clamps_shifts) {
    static_assert(dx == 1 || dx == -1);
    GCAC_UNROLL
    for (int i = 0; i < 4 * Rows; i += dx < 0 ? 4 : 1)
      if (dx < 0 || S::widths != Width::Aligned || i % 4 == 3)
        result[i] =
            blend(strip.first_x(0) + i % 4 == (dx < 0 ? 0 : strip.grid.width - 1), patch[i], result[i]);
  }
  return result;
}

template <StripOfValues S, class Term>
GCAC_INLINE auto column_term(const S& strip, Term term) {
  return each<S::rows>([&](int i) { return term(strip.x(0, i % 4)); });
}

template <StripOfValues S, class Term>
GCAC_INLINE auto row_term(const S& strip, i32 position, Term term) {
  return each<S::rows>([&](int i) { return term(strip.y(position, i / 4), strip.z(position)); });
}

template <StripOfValues S>
GCAC_INLINE auto columns_inside(const S& strip) {
  return each<S::rows>([&](int i) { return strip.grid.holds(strip.first_x(0) + i % 4, 0, 0); });
}

template <StripOfValues S>
GCAC_INLINE auto column_at(const S& strip, i32 x) {
  return each<1>([&](int k) { return strip.first_x(0) + k == x; });
}

// Cells beyond a `fixed` boundary hold the field's default.
template <class T, int Rows, StripOfValues S, class Default>
GCAC_INLINE Patch<T, Rows> fill_boundary(const Patch<T, Rows>& patch, Default outside,
                                         const Patch<bool, Rows>& inside, const S& strip, i32 position) {
  return each<Rows>(
      [&](int i) { return inside[i] && strip.holds_row(position, i / 4) ? patch[i] : T(outside); });
}

}  // namespace gcac::prelude
