#pragma once

// Which cells the lanes of a strip hold, and which boundaries they meet. The target's lanes_*.hpp comes
// first.

#include "runtime/prelude/fields.hpp"

namespace gcac::prelude {

// Wraps positions at an extent with no branch and no division, from up to 65536 before its start.
struct Wrapper {
  u32 extent, reciprocal, bias;

  GCAC_INLINE explicit Wrapper(u32 length)
      : extent(length), reciprocal(0xFFFFFFFF / extent), bias((0xFFFF / extent + 1) * extent) {}
  GCAC_INLINE i32 operator()(i32 position) const {
    const u32 number = position + bias, rest = number - u32(u64(number) * reciprocal >> 32) * extent;
    return i32(minimum(rest, rest - extent));
  }
};

// The same for a boundary that turns links back. Others wrap.
template <Boundary kind>
GCAC_INLINE i32 reflected(i32 position, i32 extent) {
  if (kind == Boundary::Clamp) return clamp_index(position, extent);
  if (kind != Boundary::Mirror) return Wrapper(extent)(position);
  const i32 folded = Wrapper(2U * extent)(position);
  return folded < extent ? folded : extent - 1 - (folded - extent);
}

struct StripKind {
  int unit;  // The cells of a lane along x.
  int rows, warps;
  Width widths;
  bool prefetches;
  // It may straddle the end of a row, or lie beyond a boundary that does not wrap.
  bool is_border;
  // What it loads from beyond a `clamp` or `mirror` boundary is what a link would find there, up to so many
  // cells along x.
  int reflected_cells;
  bool is_mirrored;  // For several steps of a symmetric rule, it has the grid's image beyond either.
  // Values need no ghost cells for a link that is turned back by one cell, or clamped. The last cell of a row
  // is then its own neighbour, and a tile moves to lie within the grid, which must be high enough. That suits
  // any value that a rule takes from a neighbour, since none has links of its own along that axis. Bits do
  // likewise along x, in place of reflecting what they load, where no path has two shifts.
  bool clamps_shifts, clamps_tile;
};

// Where a lane's strip lies.
template <class G, StripKind kind>
struct Strip {
  static constexpr int rank = G::rank, unit = kind.unit, rows = kind.rows, warps = kind.warps;
  static constexpr Width widths = kind.widths;
  static constexpr bool is_border = kind.is_border, clamps_shifts = kind.clamps_shifts,
                        clamps_tile = kind.clamps_tile;
  static constexpr bool reflects = kind.reflected_cells > 0, is_mirrored = kind.is_mirrored;
  static constexpr bool turns_back_x = G::along_x == Boundary::Clamp || G::along_x == Boundary::Mirror;
  static constexpr int reflected_cells =
      turns_back_x && !is_mirrored && !clamps_shifts ? kind.reflected_cells : 0;
  static constexpr bool mirrors_x = turns_back_x && is_mirrored && !clamps_shifts;
  template <Boundary boundary>
  static constexpr Boundary as_loaded = !reflects                                      ? Boundary::Wrap
                                        : (is_mirrored && boundary == Boundary::Clamp) ? Boundary::Mirror
                                                                                       : boundary;
  static constexpr Boundary along_x = G::along_x, along_y = G::along_y;
  // A lane of bits always holds a packet as it is stored, so loads and draws need no special case where a row
  // wraps. Only shifts need to know that the last packet of a row is short.
  static constexpr bool has_short_packets = is_border && unit == packet_cells && G::along_x == Boundary::Wrap;
  G grid;
  Lanes lanes;
  i32 top, bottom;            // The positions along the last axis that it writes.
  i32 first_y;                // Of the patch, in three dimensions.
  i32 margin;                 // The tile's rows at each end that only feed the others.
  i32 rows_above;             // In the tile, above the patch.
  i32 moved_by = 0;           // Along y, from the tile whose rows it stores.
  mutable int crossings = 0;  // That have gone through shared memory.
  Wrapper wrap_x, wrapped;
  i32 columns[own_lanes];
  i32 patch_ys[rows];
  bool meets_row_end, meets_y_edge;  // Whether any lane, or any row of the tile, is beyond the grid.
  Word last_cell[4];                 // Of each lane's packet of bits, as a mask.

  GCAC_INLINE Strip(const G& of, const Job& job, const Lanes& own, int halo_rows)
      : grid(of),
        lanes(own),
        margin(halo_rows),
        rows_above(warps > 1 ? rows * warp_in_block() : 0),
        wrap_x(grid.width),
        wrapped(length()) {
    const i64 along = G::rank == 3 ? lanes.strip / job.tiles : lanes.strip;
    first_y = G::rank == 3
                  ? i32(lanes.strip - along * job.tiles) * (rows * warps - 2 * margin) - margin + rows_above
                  : 0;
    if constexpr (clamps_tile) {
      moved_by = clamp_index(first_y - rows_above, grid.height - rows * warps + 1) - (first_y - rows_above);
      first_y += moved_by;
    }
    top = G::rank == 1 ? 0 : job.first + i32(along) * job.strip_rows;
    bottom = G::rank == 1 ? 1 : minimum(top + job.strip_rows, job.last);
    lanes.first_column += u32(G::rank == 1 ? job.first : job.left) / unit;
    for (int lane = 0; lane < own_lanes; ++lane)
      columns[lane] = Wrapper((grid.width + unit - 1) / unit)(lanes.column(lane));
    GCAC_UNROLL
    for (int row = 0; row < rows; ++row)
      patch_ys[row] = reflected<as_loaded<G::along_y>>(first_y + row, grid.height);
    meets_row_end = lanes.in_any(is_past_row(0) || is_past_row(lanes.last()));
    meets_y_edge = G::rank == 3 &&
                   lanes.in_any(first_y < rows_above || first_y - rows_above + rows * warps > grid.height);
    if constexpr (has_short_packets) mark_last_cells();
  }

  GCAC_INLINE void mark_last_cells() {
    u32 words[4][own_lanes];
    GCAC_ROLLED
    for (int lane = 0; lane < own_lanes; ++lane) {
      const i32 last = minimum(grid.width - columns[lane] * unit, unit) - 1;
      GCAC_UNROLL
      for (int k = 0; k < 4; ++k) words[k][lane] = u32(last % 4 == k) << last / 4;
    }
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k) last_cell[k] = word_of(words[k]);
  }

  GCAC_INLINE i32 length() const { return G::rank == 3 ? grid.depth : grid.height; }
  GCAC_INLINE i32 first_x(int lane) const { return lanes.column(lane) * unit; }
  GCAC_INLINE bool is_past_row(int lane) const {
    return first_x(lane) < 0 || first_x(lane) + unit > grid.width;
  }
  // A seam is where a row wraps in the middle of a lane, since its width is no multiple of the lane's cells.
  GCAC_INLINE bool has_seam() const { return G::along_x == Boundary::Wrap && grid.width % unit != 0; }
  GCAC_INLINE bool meets_seam() const { return has_seam() && meets_row_end; }

  // Of the axis that it goes along. Inner may reach less far than the rules do, since a value that is the
  // same in all cells needs no shift.
  template <class Chain>
  GCAC_INLINE bool touches_end(int steps) const {
    const i32 before = steps * maximum(Chain::Inner::before, Chain::Border::before);
    const i32 after = steps * maximum(Chain::Inner::lag, Chain::Border::lag);
    return G::rank > 1 && (G::rank == 3 ? G::along_z : G::along_y) != Boundary::Wrap &&
           lanes.in_any(top < before || bottom + after > length());
  }
  template <class Chain>
  GCAC_INLINE bool touches_border(int steps) const {
    return (meets_row_end && (has_seam() || G::along_x != Boundary::Wrap)) ||
           (meets_y_edge && G::along_y != Boundary::Wrap) || touches_end<Chain>(steps);
  }

  // Coordinates are always inside the grid, even for cells whose results go unused.
  GCAC_INLINE i32 x(int lane, i32 cell) const {
    if (!is_border) return columns[lane] * unit + cell;
    return wrap_x((has_short_packets ? columns[lane] * unit : first_x(lane)) + cell);
  }
  GCAC_INLINE i32 y(i32 position, int row) const {
    return G::rank == 3 ? patch_ys[row] : G::rank == 2 ? inside(position) : 0;
  }
  GCAC_INLINE i32 z(i32 position) const { return G::rank == 3 ? inside(position) : 0; }
  GCAC_INLINE i32 inside(i32 position) const {
    return (G::rank == 3 ? G::along_z : G::along_y) == Boundary::Wrap ? wrapped(position)
                                                                      : clamp_index(position, length());
  }
  // Where the cells of a position are loaded from.
  GCAC_INLINE i32 source(i32 position) const {
    return reflects ? reflected<as_loaded<(G::rank == 3 ? G::along_z : G::along_y)>>(position, length())
                    : wrapped(position);
  }
  GCAC_INLINE i32 source_after(i32 position, i32 its_source) const {
    return reflects ? source(position + 1) : its_source + 1 == length() ? 0 : its_source + 1;
  }
#ifdef __CUDACC__
  // The row after one that is being loaded.
  GCAC_INLINE void look_ahead(i32 position, auto cells_at) const {
    if constexpr (kind.prefetches) prefetch(cells_at(minimum(position + 1, length() - 1)));
  }
  GCAC_INLINE i32 loaded_packet(int lane) const { return columns[lane]; }
  GCAC_INLINE i32 cut_into_bands(i32 count) { return count; }
  GCAC_INLINE void aim_bands(i32 /*position*/) const {}
#else
  mutable i64 sources[own_lanes];

  // From the start of the first band's row.
  GCAC_INLINE i64 loaded_packet(int lane) const { return sources[lane]; }
  // Whether the lanes load packets that follow each other in one row.
  GCAC_INLINE bool loads_adjacent() const {
    return !lanes.has_bands() && columns[own_lanes - 1] - columns[0] == own_lanes - 1 &&
           (reflected_cells == 0 || (!is_past_row(0) && !is_past_row(own_lanes - 1)));
  }
  GCAC_INLINE void look_ahead(i32 position, auto packets_at) const {
    prefetch(packets_at(position) + 4 * grid.packets);
  }
  GCAC_INLINE i64 packets_a_position() const { return i64(grid.packets) * (G::rank == 3 ? grid.height : 1); }
  // Returns how many positions are left to go through, out of `count`.
  GCAC_INLINE i32 cut_into_bands(i32 count) {
    for (int lane = 0; lane < own_lanes; ++lane) sources[lane] = columns[lane];
    if (!lanes.has_bands()) return count;
    bottom = top + lanes.cut_into_bands(bottom - top, packets_a_position());
    return bottom - top;
  }
  // Before a position is loaded.
  GCAC_INLINE void aim_bands(i32 position) const {
    if (lanes.has_bands()) find_sources(position);
  }
  GCAC_OUT_OF_LINE void find_sources(i32 position) const {
    const i32 first = source(position);
    GCAC_ROLLED
    for (int lane = 0; lane < own_lanes; ++lane)
      sources[lane] = columns[lane] + (source(position + lanes.shifts[lane]) - first) * packets_a_position();
  }
#endif
  // For a position that is inside the grid already.
  GCAC_INLINE i64 row_at(i32 position, int row) const {
    return G::rank == 3 ? grid.row_of(patch_ys[row], position) : grid.row_of(position, 0);
  }
  GCAC_INLINE bool stores_row(int row) const {
    const i32 in_tile = rows_above + moved_by + row;
    return G::rank < 3 ||
           (in_tile >= margin && in_tile < rows * warps - margin && first_y + row < grid.height);
  }
  // False beyond a `fixed` boundary of y or z.
  GCAC_INLINE bool holds_row(i32 position, int row) const {
    return G::rank == 3 ? grid.holds(0, first_y + row, position)
                        : grid.holds(0, G::rank == 2 ? position : 0, 0);
  }
};

// One program may stream both, and their functions have the same names.
template <class S>
concept StripOfBits = S::unit == packet_cells;
template <class S>
concept StripOfValues = S::unit == quad_cells;

}  // namespace gcac::prelude
