#pragma once

// Streaming for bit planes: a lane holds a packet of 128 cells as four words.

#include "runtime/prelude/strips.hpp"

namespace gcac::prelude {

template <int Rows>
using Bits = Patch<Word, Rows>;

template <int Rows>
GCAC_INLINE Bits<Rows> everywhere(bool value) {
  return each<Rows>([&](int /*i*/) { return Word() - u32(value); });
}

#define GCAC_BITWISE(op)                                                         \
  template <int Rows>                                                            \
  GCAC_INLINE Bits<Rows> operator op(const Bits<Rows>& a, const Bits<Rows>& b) { \
    Bits<Rows> result;                                                           \
    GCAC_UNROLL                                                                  \
    for (int i = 0; i < 4 * Rows; ++i) result[i] = a[i] op b[i];                 \
    return result;                                                               \
  }
GCAC_BITWISE(&)
GCAC_BITWISE(|)
GCAC_BITWISE(^)

template <int Rows>
GCAC_INLINE Bits<Rows> operator~(const Bits<Rows>& a) {
  return a ^ everywhere<Rows>(true);
}

// The word for the cells that lie `offset` further along x than those of word 0.
template <int offset>
GCAC_INLINE Word word_at(const Word* words, const Lanes& lanes) {
  constexpr int bits = offset >> 2, lane = bits >> 5;
  const Word& word = words[offset & 3];
  if constexpr (bits % 32 == 0)
    return from_lane<lane>(lanes, word);
  else
    return funnel<bits & 31>(from_lane<lane>(lanes, word), from_lane<lane + 1>(lanes, word));
}

// A shift by one cell, where a lane's packet may be short.
template <int dx, int Rows, class S>
GCAC_INLINE Bits<Rows> shifted_over_seam(const Bits<Rows>& patch, const S& strip) {
  const Word* const last = strip.last_cell;
  Bits<Rows> result;
  GCAC_UNROLL
  for (int i = 0; i < 4 * Rows; i += 4) {
    const Word* const words = &patch[i];
    if constexpr (dx < 0) {
      // Negating a lone bit carries it to the top.
      const Word end =
          (words[0] & last[0]) | (words[1] & last[1]) | (words[2] & last[2]) | (words[3] & last[3]);
      result[i] = funnel<31>(strip.lanes.from_west(Word() - end), words[3]);
      GCAC_UNROLL
      for (int k = 1; k < 4; ++k) result[i + k] = words[k - 1];
    } else {
      const Word next = Word() - (strip.lanes.from_east(words[0]) & 1);
      GCAC_UNROLL
      for (int k = 0; k < 4; ++k)
        result[i + k] = (next & last[k]) | ((k < 3 ? words[(k + 1) % 4] : words[0] >> 1) & ~last[k]);
    }
  }
  return result;
}

// The same, where the cell at each end of a row is its own neighbour.
template <int dx, int Rows, class S>
GCAC_INLINE Bits<Rows> shifted_within_row(const Bits<Rows>& patch, const S& strip) {
  const i32 end = (dx < 0 ? 0 : strip.grid.width - 1) - strip.first_x(0);  // In the lane's packet.
  Bits<Rows> result = each<Rows>([&](int i) { return patch[i / 4 * 4 + ((i + dx) & 3)]; });
  GCAC_UNROLL
  for (int i = 0; i < 4 * Rows; i += 4) {
    const Word first = patch[i], last = patch[i + 3];
    if constexpr (dx < 0) {
      result[i] = funnel<31>(blend(end == 0, first << 31, strip.lanes.from_west(last)), last);
    } else if constexpr (S::widths == Width::Aligned) {
      result[i + 3] =
          funnel<1>(first, blend(end == packet_cells - 1, last >> 31, strip.lanes.from_east(first)));
    } else {
      result[i + 3] = funnel<1>(first, strip.lanes.from_east(first));
      GCAC_UNROLL
      for (int k = 0; k < 4; ++k) {
        const u32 own = cells_between(end, end + 1, k);
        result[i + k] = (patch[i + k] & own) | (result[i + k] & ~own);
      }
    }
  }
  return result;
}

template <int dx, int Rows, StripOfBits S>
GCAC_INLINE Bits<Rows> shifted(const Bits<Rows>& patch, const S& strip) {
  Bits<Rows> result = patch;
  if constexpr (S::clamps_shifts) {
    return shifted_within_row<dx>(patch, strip);
  } else if constexpr (S::has_short_packets && own_lanes == 1 && dx * dx == 1) {
    // On a GPU, a branch costs more than the shift by one cell that it would skip.
    return shifted_over_seam<dx>(patch, strip);
  } else if constexpr (S::has_short_packets) {
    if (strip.has_seam()) {
      GCAC_ROLLED
      for (int cells = 0; cells < maximum(dx, -dx); ++cells) result = shifted_over_seam<dx>(result, strip);
      return result;
    }
  }
  GCAC_UNROLL
  for (int i = 0; i < 4 * Rows; i += 4) {
    result[i] = word_at<dx>(&patch[i], strip.lanes);
    result[i + 1] = word_at<dx + 1>(&patch[i], strip.lanes);
    result[i + 2] = word_at<dx + 2>(&patch[i], strip.lanes);
    result[i + 3] = word_at<dx + 3>(&patch[i], strip.lanes);
  }
  return result;
}

// Inlined on a GPU, where a call would spill the loop's registers. On a CPU the call saves most of the
// compile time.
#ifdef __CUDACC__
#define GCAC_BULKY GCAC_INLINE
#define GCAC_UNROLL_ON_GPU GCAC_UNROLL
#else
#define GCAC_BULKY GCAC_OUT_OF_LINE
#define GCAC_UNROLL_ON_GPU GCAC_ROLLED
#endif

// A lane's packet of a row, with any reflected cells that it has. The first takes no branch, so it does not
// wait for loads.
template <class S>
GCAC_BULKY Quad<u32> packet_with_reflections(const Quad<u32>* packets, const S& strip, int lane) {
  // For one cell the two agree, and this is the cheaper.
  constexpr Boundary kind = S::reflected_cells == 1 ? Boundary::Clamp : S::along_x;
  Quad<u32> packet = packets[strip.columns[lane]];
  const i32 first = strip.first_x(lane);
  const auto add_reflection = [&](int n) {
    const i32 x = first < 0 ? -1 - n : strip.grid.width + n, cell = x - first;
    const bool is_own = u32(cell) < packet_cells;
    const i32 from = is_own ? reflected<kind>(x, strip.grid.width) : strip.columns[lane] * packet_cells;
    const u32 bit = 0 - (packets[from >> 7].cell[from & 3] >> (from >> 2 & 31) & 1);
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k) {
      const u32 mask = u32(is_own && (cell & 3) == k) << (cell >> 2 & 31);
      packet.cell[k] = (packet.cell[k] & ~mask) | (bit & mask);
    }
  };
  add_reflection(0);
  GCAC_ROLLED
  for (int n = 1; n < S::reflected_cells && strip.is_past_row(lane); ++n) add_reflection(n);
  return packet;
}

#ifdef __CUDACC__
// The cells past each end of a row become the image of those before it, for at least `most_mirrored_cells`,
// or the row's width.
template <int Rows, class S>
GCAC_INLINE void mirror_row_ends(Bits<Rows>& patch, const S& strip) {
  const i32 first = strip.first_x(0), kept = first < 0 ? 0 : minimum(strip.grid.width - first, packet_cells);
  const i32 inward = first < 0 ? strip.lanes.east_lane : strip.lanes.west_lane;
  GCAC_UNROLL
  for (int i = 0; i < 4 * Rows; i += 4) {
    // The 128 cells before the end, each in the place that it has in its own packet.
    u32 ring[4];
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k)
      ring[k] =
          lop3<0xca>(cells_between(0, kept, k), patch[i + k], __shfl_sync(0xFFFFFFFF, patch[i + k], inward));
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k) {
      // Cell c is the image of cell 2 * kept - 1 - c.
      const u32 word = kept % 2 == 0 ? ring[3 - k] : ring[(3 - k) ^ 2];
      const u32 image = __brev(__funnelshift_r(word, word, ((2 * kept - 1 - k) >> 2) + 1));
      patch[i + k] = lop3<0xca>(cells_between(0, kept, k), patch[i + k], image);
    }
  }
}
#endif

template <int Rows, int Width, bool Signed, StripOfBits S>
GCAC_BULKY void load_patch(Bits<Rows>& patch, const Planes<Width, Signed>& field, int plane, const S& strip,
                           i32 position) {
  GCAC_UNROLL
  for (int row = 0; row < Rows; ++row) {
    const Quad<u32>* const packets = &field.packet(strip.grid, plane, strip.row_at(position, row), 0);
    strip.look_ahead(position, [&](i32 later) {
      return &field.packet(strip.grid, plane, strip.row_at(later, row), strip.columns[0]);
    });
#ifdef GCAC_MOVES_ADJACENT_PACKETS
    if (strip.loads_adjacent()) {
      load_adjacent(&patch[4 * row], packets + strip.columns[0]);
      continue;
    }
#endif
    gather_packets(&patch[4 * row], [&](int lane) {
      if constexpr (S::reflected_cells > 0)
        if (own_lanes == 1 || strip.is_past_row(lane))
          return packet_with_reflections(packets + (strip.loaded_packet(lane) - strip.columns[lane]), strip,
                                         lane);
      return packets[strip.loaded_packet(lane)];
    });
  }
}

template <int Rows, int Width, bool Signed, class S>
GCAC_BULKY void store_patch(const Bits<Rows>& patch, const Planes<Width, Signed>& field, int plane,
                            const S& strip, i32 position) {
  GCAC_UNROLL
  for (int row = 0; row < Rows; ++row) {
    if (!strip.stores_row(row)) continue;
    Quad<u32>* const packets = &field.packet(strip.grid, plane, strip.row_at(position, row), 0);
    if constexpr (own_lanes > 1)
      strip.look_ahead(position, [&](i32 /*later*/) { return packets + strip.columns[0]; });
#ifdef GCAC_MOVES_ADJACENT_PACKETS
    if (!strip.lanes.has_bands()) {
      store_adjacent(&patch[4 * row], packets, strip.lanes);
      continue;
    }
#endif
    scatter_packets(&patch[4 * row], [&](int lane, const Quad<u32>& packet) {
      if (strip.lanes.stores(lane)) packets[strip.lanes.target(lane)] = packet;
    });
  }
}

template <StripOfBits S, class Term>
GCAC_BULKY Bits<S::rows> column_term(const S& strip, Term term) {
  u32 words[4][own_lanes] = {};
  GCAC_ROLLED
  for (int bit = 0; bit < 32; ++bit) {
    GCAC_UNROLL_ON_GPU
    for (int k = 0; k < 4; ++k) {
      GCAC_UNROLL_ON_GPU
      for (int lane = 0; lane < own_lanes; ++lane)
        words[k][lane] |= u32(term(strip.x(lane, 4 * bit + k))) << bit;
    }
  }
  return each<S::rows>([&](int i) { return word_of(words[i % 4]); });
}

// All ones in the rows of the patch for which holds(position, row).
template <class S, class Holds>
GCAC_INLINE Bits<S::rows> by_row(const S& strip, i32 position, Holds holds) {
  Word rows[S::rows];
  GCAC_UNROLL
  for (int row = 0; row < S::rows; ++row)
    rows[row] = strip.lanes.by_position(position, [&](i32 own) { return 0 - u32(holds(own, row)); });
  return each<S::rows>([&](int i) { return rows[i / 4]; });
}

template <StripOfBits S, class Term>
GCAC_INLINE Bits<S::rows> row_term(const S& strip, i32 position, Term term) {
  return by_row(strip, position, [&](i32 own, int row) { return term(strip.y(own, row), strip.z(own)); });
}

template <StripOfBits S>
GCAC_BULKY Bits<S::rows> columns_inside(const S& strip) {
  if (strip.grid.holds(-1, 0, 0)) return everywhere<S::rows>(true);
  u32 words[4][own_lanes];
  GCAC_ROLLED
  for (int lane = 0; lane < own_lanes; ++lane) {
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k)
      words[k][lane] = cells_between(-strip.first_x(lane), strip.grid.width - strip.first_x(lane), k);
  }
  return each<S::rows>([&](int i) { return word_of(words[i % 4]); });
}

template <StripOfBits S>
GCAC_BULKY Bits<1> column_at(const S& strip, i32 x) {
  u32 words[4][own_lanes];
  GCAC_ROLLED
  for (int lane = 0; lane < own_lanes; ++lane) {
    const u32 cell = x - strip.first_x(lane);
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k)
      words[k][lane] = u32(cell < packet_cells && i32(cell % 4) == k) << cell / 4 % 32;
  }
  return each<1>([&](int k) { return word_of(words[k]); });
}

// Cells beyond a `fixed` boundary hold the field's default.
template <int Rows, StripOfBits S>
GCAC_INLINE Bits<Rows> fill_boundary(const Bits<Rows>& patch, bool outside, const Bits<Rows>& inside,
                                     const S& strip, i32 position) {
  const Bits<Rows> kept =
      inside & by_row(strip, position, [&](i32 own, int row) { return strip.holds_row(own, row); });
  return (patch & kept) | (everywhere<Rows>(outside) & ~kept);
}

}  // namespace gcac::prelude
