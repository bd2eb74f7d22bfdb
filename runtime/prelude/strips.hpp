#pragma once

// Streaming: lanes side by side go down a strip of the grid, with several generations in flight in their
// registers, so that a pass reads and writes memory once. Sideways neighbours come from the next lane.
// The target's lanes_*.hpp comes first.
//
// A lane holds a patch of each value: four cells along x, or four words of a bit plane, by `Rows` rows.
// `Rows` is 1 except in three dimensions, where the strip goes along z and the patch spreads over y. On a GPU
// the patches of several warps may lie one above another there, as a tile.

#include "runtime/prelude/strip_places.hpp"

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
    if constexpr (S::clamps_tile) {
      const bool is_outermost = warp_in_block() == (way < 0 ? 0 : S::warps - 1);
      GCAC_UNROLL
      for (int i = way < 0 ? 0 : last; i < (way < 0 ? 4 : last + 4); ++i)
        result[i] = blend(is_outermost, patch[i], result[i]);
    }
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
//   G, grid(a), unit, rows, warps, ...         as for StripKind
//   State, load(), store()                      the patches of all fields at one position
//   mirror()                                    fills in what lies past the ends of a Mirrored strip's row
//   border_everywhere                           whether Inner serves no strip if there is a seam
//   observes, Totals, observe(), report()       the folds and reads that a step makes in passing
//   Inner and Border                            the step, where no boundary is near and where any may be
//   Side                                        a cheaper Border, for all but the last axis's ends
// and a step is a struct with
//   before, lag      how many positions it needs ahead of its first, and how far its output trails its input
//   Terms, Stage     what depends on x alone, and what a generation remembers from earlier positions
//   prepare(), begin()   fill in those two
//   advance()        takes the state at one position, and gives the new state `lag` positions back
template <class Chain, class Step, int Depth, int Unroll, bool observes = false, class Arguments, class S>
GCAC_INLINE void stream_strip(const Arguments& a, const S& strip, i32 rows) {
  // In a ragged tile, ptxas would start the next loads before it waits for the last ones, and since they
  // share a scoreboard it would wait for both. The first step's barrier keeps them apart.
  constexpr bool loads_late = S::warps > 1 && S::widths == Width::Ragged;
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
      if constexpr (!loads_late) Chain::load(ahead, a, strip, source);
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
        if (loads_late && depth == 0) Chain::load(ahead, a, strip, source);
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

template <class Chain, bool Border, int Depth = 1, bool Prefetches = false, Width Widths = Width::Any,
          bool ClampsTile = false>
using StripOf =
    Strip<typename Chain::G,
          StripKind{
              .unit = Chain::unit,
              .rows = Chain::rows,
              .warps = Chain::warps,
              .widths = Widths,
              .prefetches = Prefetches,
              .is_border = Border,
              .reflected_cells = Border ? Chain::reflected_cells : 0,
              .is_mirrored = Border && (Chain::reflected_cells > 0) && (Depth > 1),
              .clamps_shifts = Border&& shifts_can_clamp(Chain::unit, Widths, Depth) && Chain::clamps_shifts,
              .clamps_tile = ClampsTile,
          }>;

// A strip takes the cheapest form of the step that is right for its lanes. An unrolling of 0 leaves a form
// out: Border is not needed on a torus without a seam.
template <class Chain, Width Widths, int Depth, int Unroll, int SideUnroll, int BorderUnroll, class Arguments>
GCAC_INLINE void stream(const Arguments& a, Share share) {
  // A long pass has too low an occupancy to hide memory latency, so it prefetches. That does not help where
  // bandwidth is the limit: with patches, a single step of values, or several steps of many planes.
  constexpr bool prefetches =
      Chain::G::rank == 2 &&
      (Chain::unit == packet_cells ? Depth == 1 || sizeof(typename Chain::State) <= 96 : Depth > 1);
  for_own_lanes<Chain::warps, Chain::unit>(a.job, share, [&](const Lanes& lanes, const Job& job) {
    if constexpr (Unroll > 0) {
      StripOf<Chain, false, Depth, prefetches, Widths> inner(Chain::grid(a), job, lanes,
                                                             Depth * Chain::margin);
      if (BorderUnroll == 0 ||
          !((Chain::border_everywhere && inner.has_seam()) || inner.template touches_border<Chain>(Depth)))
        return stream_strip<Chain, typename Chain::Inner, Depth, Unroll, Chain::observes>(
            a, inner, inner.cut_into_bands(job.strip_rows));
    }
    if constexpr (BorderUnroll > 0) {
      StripOf<Chain, true, Depth, prefetches, Widths> border(Chain::grid(a), job, lanes,
                                                             Depth * Chain::margin);
      if constexpr (SideUnroll > 0)
        if (!border.template touches_end<Chain>(Depth) &&
            (!Chain::clamps_tile || border.grid.height >= Chain::rows * Chain::warps))
          return stream_strip<Chain, typename Chain::Side, Depth, SideUnroll, Chain::observes>(
              a,
              StripOf<Chain, true, Depth, prefetches, Widths, Chain::clamps_tile>(Chain::grid(a), job, lanes,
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
