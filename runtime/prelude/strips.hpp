#pragma once

// Streaming: lanes side by side go down a strip of the grid, with several generations in flight in their
// registers, so that a pass reads and writes memory once. Sideways neighbours come from the next lane.
// The target's lanes_*.hpp comes first.
//
// A lane holds a patch of each value: four cells along x, or four words of a bit plane, by `Rows` rows.
// `Rows` is 1 except in three dimensions, where the strip goes along z and the patch spreads over y. On a GPU
// the patches of several warps may lie one above another there, as a tile.

#include "runtime/prelude/fields.hpp"

namespace gcac::prelude {

template <class T, int Rows>
struct alignas(alignof(T) > 16 ? alignof(T)
               : sizeof(T) < 4 ? sizeof(T)
                               : 16) Patch {
  T at[4 * Rows];

#ifndef __CUDACC__
  // GCC copies a struct 16 bytes at a time, and a wider load of those then waits for the cache.
  Patch() = default;
  GCAC_INLINE Patch(const Patch& other) { *this = other; }
  GCAC_INLINE Patch& operator=(const Patch& other) {
    GCAC_UNROLL
    for (int i = 0; i < 4 * Rows; ++i) at[i] = other.at[i];
    return *this;
  }
#endif
  GCAC_INLINE T& operator[](int i) { return at[i]; }
  GCAC_INLINE const T& operator[](int i) const { return at[i]; }
};

template <int Rows, class Compute>
GCAC_INLINE auto each(Compute compute) {
  Patch<decltype(compute(0)), Rows> patch;
  GCAC_UNROLL
  for (int i = 0; i < 4 * Rows; ++i) patch[i] = compute(i);
  return patch;
}

// Makes a patch the newest of the earlier rows that a stage keeps.
template <class P, int Length>
GCAC_INLINE void remember(P (&history)[Length], const P& patch) {
  GCAC_UNROLL
  for (int n = Length - 1; n > 0; --n) history[n] = history[n - 1];
  history[0] = patch;
}

template <class Field>
GCAC_INLINE void swap_copies(Field& a, Field& b) {
  const Field first = a;
  a = b;
  b = first;
}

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

// Where a lane's strip lies. `Unit` is the cells of a lane along x. On the `Border` it may straddle
// the end of a row, or lie beyond a boundary that does not wrap. With `ReflectedCells`, what it loads from
// beyond a `clamp` or `mirror` boundary is what a link would find there, up to that many cells along x.
// A strip that is `Mirrored`, for several steps of a symmetric rule, has the grid's image beyond either.
//
// A link of values that a boundary turns back by one cell, or any that it clamps, needs no ghost cells: with
// `ClampsShifts` the last cell of a row is its own neighbour, and with `ClampsTile` the tile moves to lie
// within the grid, which must be high enough. That is right for a value that a rule computes before it takes
// it from a neighbour, too, since such a value depends on one cell alone.
template <class G, int Unit, int Rows, int Warps, bool Border, int ReflectedCells, bool Mirrored,
          bool Prefetches, bool ClampsShifts, bool ClampsTile>
struct Strip {
  static constexpr int rank = G::rank, unit = Unit, rows = Rows, warps = Warps;
  static constexpr bool is_border = Border, clamps_shifts = ClampsShifts, clamps_tile = ClampsTile;
  static constexpr bool turns_back_x = G::along_x == Boundary::Clamp || G::along_x == Boundary::Mirror;
  static constexpr int reflected_cells = turns_back_x && !Mirrored ? ReflectedCells : 0;
  static constexpr bool mirrors_x = turns_back_x && Mirrored;
  template <Boundary kind>
  static constexpr Boundary as_loaded = ReflectedCells == 0                  ? Boundary::Wrap
                                        : Mirrored&& kind == Boundary::Clamp ? Boundary::Mirror
                                                                             : kind;
  static constexpr Boundary along_x = G::along_x, along_y = G::along_y;
  // A lane of bits always holds a packet as it is stored, so loads and draws need no special case where a row
  // wraps. Only shifts need to know that the last packet of a row is short.
  static constexpr bool has_short_packets = Border && Unit == packet_cells && G::along_x == Boundary::Wrap;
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
  i32 patch_ys[Rows];
  bool meets_row_end, meets_y_edge;  // Whether any lane, or any row of the tile, is beyond the grid.
  Word last_cell[4];                 // Of each lane's packet of bits, as a mask.

  GCAC_INLINE Strip(const G& of, const Job& job, const Lanes& own, int halo_rows)
      : grid(of),
        lanes(own),
        margin(halo_rows),
        rows_above(Warps > 1 ? Rows * warp_in_block() : 0),
        wrap_x(grid.width),
        wrapped(length()) {
    const i64 along = G::rank == 3 ? lanes.strip / job.tiles : lanes.strip;
    first_y = G::rank == 3
                  ? i32(lanes.strip - along * job.tiles) * (Rows * Warps - 2 * margin) - margin + rows_above
                  : 0;
    if constexpr (ClampsTile) {
      moved_by = clamp_index(first_y - rows_above, grid.height - Rows * Warps + 1) - (first_y - rows_above);
      first_y += moved_by;
    }
    top = G::rank == 1 ? 0 : job.first + i32(along) * job.strip_rows;
    bottom = G::rank == 1 ? 1 : minimum(top + job.strip_rows, job.last);
    lanes.first_column += u32(G::rank == 1 ? job.first : job.left) / Unit;
    for (int lane = 0; lane < own_lanes; ++lane)
      columns[lane] = Wrapper((grid.width + Unit - 1) / Unit)(lanes.column(lane));
    GCAC_UNROLL
    for (int row = 0; row < Rows; ++row)
      patch_ys[row] = reflected<as_loaded<G::along_y>>(first_y + row, grid.height);
    meets_row_end = lanes.in_any(is_past_row(0) || is_past_row(lanes.last()));
    meets_y_edge = G::rank == 3 &&
                   lanes.in_any(first_y < rows_above || first_y - rows_above + Rows * Warps > grid.height);
    if constexpr (has_short_packets) mark_last_cells();
  }

  GCAC_INLINE void mark_last_cells() {
    u32 words[4][own_lanes];
    GCAC_ROLLED
    for (int lane = 0; lane < own_lanes; ++lane) {
      const i32 last = minimum(grid.width - columns[lane] * Unit, Unit) - 1;
      GCAC_UNROLL
      for (int k = 0; k < 4; ++k) words[k][lane] = u32(last % 4 == k) << last / 4;
    }
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k) last_cell[k] = word_of(words[k]);
  }

  GCAC_INLINE i32 length() const { return G::rank == 3 ? grid.depth : grid.height; }
  GCAC_INLINE i32 first_x(int lane) const { return lanes.column(lane) * Unit; }
  GCAC_INLINE bool is_past_row(int lane) const {
    return first_x(lane) < 0 || first_x(lane) + Unit > grid.width;
  }
  // A seam is where a row wraps in the middle of a lane, since its width is no multiple of the lane's cells.
  GCAC_INLINE bool has_seam() const { return G::along_x == Boundary::Wrap && grid.width % Unit != 0; }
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
    if (!Border) return columns[lane] * Unit + cell;
    return wrap_x((has_short_packets ? columns[lane] * Unit : first_x(lane)) + cell);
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
    return ReflectedCells > 0
               ? reflected<as_loaded<(G::rank == 3 ? G::along_z : G::along_y)>>(position, length())
               : wrapped(position);
  }
  GCAC_INLINE i32 source_after(i32 position, i32 its_source) const {
    return ReflectedCells > 0 ? source(position + 1) : its_source + 1 == length() ? 0 : its_source + 1;
  }
#ifdef __CUDACC__
  // The row after one that is being loaded.
  GCAC_INLINE void look_ahead(i32 position, auto cells_at) const {
    if constexpr (Prefetches) prefetch(cells_at(minimum(position + 1, length() - 1)));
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
           (in_tile >= margin && in_tile < Rows * Warps - margin && first_y + row < grid.height);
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

template <int rows, class T, int Rows>
GCAC_INLINE Patch<T, Rows> from_own_row(const Patch<T, Rows>& patch) {
  return each<Rows>([&](int i) { return patch[4 * clamp_index(i / 4 + rows, Rows) + i % 4]; });
}

// The patch that lies `rows` further along y. The tile's outermost rows are wrong, and are in the margin,
// unless a boundary clamps there.
template <int rows, class T, int Rows, class S>
GCAC_INLINE Patch<T, Rows> from_row(const Patch<T, Rows>& patch, const S& strip) {
  constexpr int way = rows < 0 ? -1 : 1, last = 4 * Rows - 4;
  if constexpr (S::warps == 1) {
    return from_own_row<rows>(patch);
  } else if constexpr (rows != way) {
    return from_row<way>(from_row<rows - way>(patch, strip), strip);
  } else {
    Patch<T, Rows> result = from_own_row<way>(patch);
    strip.lanes.template cross<S::warps, way>({&result[way < 0 ? 0 : last]}, {&patch[way < 0 ? last : 0]},
                                              strip.crossings);
    if (S::clamps_tile && warp_in_block() == (way < 0 ? 0 : S::warps - 1)) result = from_own_row<way>(patch);
    return result;
  }
}

template <class P>
struct RowsBeside {
  P north, south;
};

// Both from_row<-1> and from_row<1>, with one barrier where there is room.
template <class T, int Rows, class S>
GCAC_INLINE RowsBeside<Patch<T, Rows>> rows_beside(const Patch<T, Rows>& patch, const S& strip) {
  if constexpr (S::warps == 1 || sizeof(T) == 8) {
    return {from_row<-1>(patch, strip), from_row<1>(patch, strip)};
  } else {
    constexpr int last = 4 * Rows - 4;
    RowsBeside<Patch<T, Rows>> rows = {from_own_row<-1>(patch), from_own_row<1>(patch)};
    strip.lanes.template cross<S::warps, -1, 1>({&rows.north[0], &rows.south[last]},
                                                {&patch[last], &patch[0]}, strip.crossings);
    return rows;
  }
}

template <int lanes_away, class T>
GCAC_INLINE T from_lane(const Lanes& lanes, const T& value) {
  if constexpr (lanes_away == 0)
    return value;
  else if constexpr (lanes_away < 0)
    return lanes.from_west(from_lane<lanes_away + 1>(lanes, value));
  else
    return lanes.from_east(from_lane<lanes_away - 1>(lanes, value));
}

// One pass of `Depth` steps. A chain of foreaches is a struct with
//   G, grid(a), unit, rows, warps, ...         as for Strip
//   State, load(), store()                      the patches of all fields at one position
//   mirror()                                    fills in what lies past the ends of a Mirrored strip's row
//   border_everywhere                           whether Inner serves no strip if there is a seam
//   observes, Totals, observe(), report()       the folds and reads that a step makes in passing
//   Inner and Border                            the step, where no boundary is near and where any may be
//   Side                                        a cheaper Border, for all but the ends of the strips' own
//   axis
// and a step is a struct with
//   before, lag      how many positions it needs ahead of its first, and how far its output trails its input
//   Terms, Stage     what depends on x alone, and what a generation remembers from earlier positions
//   prepare(), begin()   fill in those two
//   advance()        takes the state at one position, and gives the new state `lag` positions back
template <class Chain, class Step, int Depth, int Unroll, bool observes = false, class Arguments, class S>
GCAC_INLINE void stream_strip(const Arguments& a, const S& strip, i32 rows) {
  typename Step::Terms terms;
  Step::prepare(terms, a, a.steps[0], strip);
  typename Step::Stage stages[Depth] = {};
  [[maybe_unused]] typename Chain::Totals totals[Depth];
  GCAC_UNROLL
  for (int depth = 0; depth < Depth; ++depth) Step::begin(stages[depth], a, a.steps[depth], strip);
  i32 position = strip.top - Depth * Step::before, source = strip.source(position);
  typename Chain::State ahead = {};
  strip.aim_bands(position);
  Chain::load(ahead, a, strip, source);
  // Where the compiler sees that there is one turn, it keeps no registers for the next.
  if (Chain::G::rank == 1) rows = 1;
  GCAC_ROLLED
  for (i32 left = rows + Depth * (Step::before + Step::lag); left > 0; left -= Unroll) {
    GCAC_UNROLL
    for (int turn = 0; turn < Unroll; ++turn, ++position) {
      typename Chain::State state = ahead;
      // Bandwidth limits a single step of values. Past the last row that it needs, it loads that again, from
      // the cache.
      if (Depth > 1 || !StripOfValues<S> || left - turn > 1) source = strip.source_after(position, source);
      strip.aim_bands(position + 1);
      Chain::load(ahead, a, strip, source);
#ifdef __CUDACC__
      if constexpr (S::mirrors_x) Chain::mirror(state, strip);
      constexpr int started = Depth;
      GCAC_UNROLL
#else
      // A stage has nothing to do until the one before it gives its first result.
      constexpr int span = Step::before + Step::lag;
      const int started =
          span == 0 ? Depth
                    : minimum((position - strip.top + Depth * Step::before) / maximum(span, 1) + 1, Depth);
      GCAC_ROLLED
#endif
      for (int depth = 0; depth < started; ++depth) {
        Step::advance(state, stages[depth], terms, a, a.steps[depth], strip, position - depth * Step::lag);
        if constexpr (observes)
          Chain::observe(totals[depth], state, a.steps[depth], strip, position - (depth + 1) * Step::lag);
      }
      const i32 finished = position - Depth * Step::lag;
      if (finished >= strip.top && finished < strip.bottom) Chain::store(state, a, strip, finished);
    }
  }
  if constexpr (observes) {
    GCAC_UNROLL
    for (int depth = 0; depth < Depth; ++depth) Chain::report(totals[depth], a.steps[depth]);
  }
}

template <class Chain, bool Border, int Depth = 1, bool Prefetches = false, bool ClampsTile = false>
using StripOf =
    Strip<typename Chain::G, Chain::unit, Chain::rows, Chain::warps, Border,
          Border ? Chain::reflected_cells : 0, Border && (Chain::reflected_cells > 0 && Depth > 1),
          Prefetches, Border && Chain::clamps_shifts, ClampsTile>;

// A strip takes the cheapest form of the step that is right for its lanes. An unrolling of 0 leaves a form
// out: Border is not needed on a torus without a seam.
template <class Chain, int Depth, int Unroll, int SideUnroll, int BorderUnroll, class Arguments>
GCAC_INLINE void stream(const Arguments& a, Share share) {
  // A long pass has too low an occupancy to hide memory latency, so it prefetches. That does not help where
  // bandwidth is the limit: with patches, a single step of values, or several steps of many planes.
  constexpr bool prefetches =
      Chain::G::rank == 2 &&
      (Chain::unit == packet_cells ? Depth == 1 || sizeof(typename Chain::State) <= 96 : Depth > 1);
  for_own_lanes<Chain::warps, Chain::unit>(a.job, share, [&](const Lanes& lanes, const Job& job) {
    if constexpr (Unroll > 0) {
      StripOf<Chain, false, Depth, prefetches> inner(Chain::grid(a), job, lanes, Depth * Chain::margin);
      if (BorderUnroll == 0 ||
          !((Chain::border_everywhere && inner.has_seam()) || inner.template touches_border<Chain>(Depth)))
        return stream_strip<Chain, typename Chain::Inner, Depth, Unroll, Chain::observes>(
            a, inner, inner.cut_into_bands(job.strip_rows));
    }
    if constexpr (BorderUnroll > 0) {
      StripOf<Chain, true, Depth, prefetches> border(Chain::grid(a), job, lanes, Depth * Chain::margin);
      if constexpr (SideUnroll > 0)
        if (!border.template touches_end<Chain>(Depth) &&
            (!Chain::clamps_tile || border.grid.height >= Chain::rows * Chain::warps))
          return stream_strip<Chain, typename Chain::Side, Depth, SideUnroll, Chain::observes>(
              a,
              StripOf<Chain, true, Depth, prefetches, Chain::clamps_tile>(Chain::grid(a), job, lanes,
                                                                          Depth * Chain::margin),
              job.strip_rows);
      stream_strip<Chain, typename Chain::Border, Depth, BorderUnroll, Chain::observes>(
          a, border, border.cut_into_bands(job.strip_rows));
    }
  });
}

#ifdef __CUDACC__
// A grid that fits one block takes many steps in one launch, with a barrier between them, and stays in the
// multiprocessor's own cache. A strip is a single position, so the compiler drops what would serve the next.
template <class Chain, bool HasInner, class Arguments>
GCAC_INLINE void stay_resident(const Arguments& launched, Share /*share*/) {
  Arguments a = launched;
  const auto run = [&](auto step, const auto& strip) {
    using Step = decltype(step);
    constexpr int span = Step::before + Step::lag + 1;
    typename Step::Terms terms;
    Step::prepare(terms, a, a.steps[0], strip);
    i32 sources[span];
    GCAC_UNROLL
    for (int n = 0; n < span; ++n) sources[n] = strip.source(strip.top - Step::before + n);
    for (i32 count = 0; count < a.job.steps; ++count) {
      const auto uniforms = a.steps[count];
      typename Step::Stage stage = {};
      Step::begin(stage, a, uniforms, strip);
      typename Chain::State state = {};
      GCAC_UNROLL
      for (int n = 0; n < span; ++n) {
        Chain::load(state, a, strip, sources[n]);
        Step::advance(state, stage, terms, a, uniforms, strip, strip.top - Step::before + n);
      }
      Chain::store(state, a, strip, strip.top);
      Chain::swap(a);
      __syncthreads();
    }
  };
  // The whole block takes one form, since all its threads must reach the same barrier.
  const Lanes lanes(a.job, threadIdx.x / 32);
  if constexpr (HasInner) {
    const StripOf<Chain, false> inner(Chain::grid(a), a.job, lanes, Chain::margin);
    if (!__syncthreads_or(inner.template touches_border<Chain>(1)))
      return run(typename Chain::Inner(), inner);
  }
  run(typename Chain::Border(), StripOf<Chain, true>(Chain::grid(a), a.job, lanes, Chain::margin));
}
#endif

}  // namespace gcac::prelude
