#pragma once

// What strips.hpp needs of a CPU. The lanes are those of a vector, and a thread runs them all.

#include "runtime/prelude/vectors_cpu.hpp"

namespace gcac::prelude {

constexpr int west_of(int lane) { return (lane + own_lanes - 1) % own_lanes; }
constexpr int east_of(int lane) { return (lane + 1) % own_lanes; }

// The 32 bits from bit `count` of the two words together.
template <int count>
GCAC_INLINE Word funnel(const Word& low, const Word& high) {
  return low >> count | high << (32 - count);
}

GCAC_INLINE i32 warp_in_block() { return 0; }

// A coordinate along y or z, which may differ among the lanes.
using Along = Word;

// Where a row and its halo fill half a vector or less, the strip is cut into bands that go side by side.
struct Lanes {
  i64 strip;
  i32 first_column;  // Not yet wrapped.
  i32 period;        // The lanes of a band.
  u32 owners = 0;
  u64 stored_words = 0;        // The same, with a bit for each of their words.
  i32 places[own_lanes];       // Of each lane in its band.
  i32 shifts[own_lanes] = {};  // Of its positions from the first band's.
  i64 targets[own_lanes];      // In packets, from the first column of the first band's row.

  GCAC_INLINE Lanes(i64 number, i32 first, i32 columns, i32 halo)
      : strip(number),
        first_column(first - halo),
        period(2 * (columns + 2 * halo) <= own_lanes && halo > 0 ? columns + 2 * halo : own_lanes) {
    GCAC_ROLLED
    for (i32 lane = 0, place = 0; lane < own_lanes; ++lane, place = place + 1 == period ? 0 : place + 1) {
      targets[lane] = places[lane] = place;
      owners |= u32(place >= halo && place < halo + columns && lane - place + period <= own_lanes) << lane;
      stored_words |= u64(stores(lane) ? 15 : 0) << 4 * lane;
    }
  }

  GCAC_INLINE bool has_bands() const { return __builtin_expect(period < own_lanes, false); }
  // Returns the length of a band. The last ones overlap, so that none goes past the strip's end.
  GCAC_OUT_OF_LINE i32 cut_into_bands(i32 length, i64 packets_a_position) {
    const i32 bands = own_lanes / period, rows = (length + bands - 1) / bands;
    GCAC_ROLLED
    for (i32 lane = 0, shift = -rows; lane < own_lanes; ++lane) {
      if (places[lane] == 0) shift = minimum(shift + rows, length - rows);
      shifts[lane] = shift;
      targets[lane] += shift * packets_a_position;
    }
    return rows;
  }

  // Of each lane's own position, when the first band is at this one.
  GCAC_INLINE Word by_position(i32 position, auto of) const {
    return has_bands() ? by_band(position, of) : Word() + u32(of(position));
  }
  GCAC_OUT_OF_LINE Word by_band(i32 position, auto of) const {
    return by_lanes<Word>([&](int lane) { return of(position + shifts[lane]); });
  }

  GCAC_INLINE i32 column(int lane) const { return first_column + places[lane]; }
  GCAC_INLINE int last() const { return period - 1; }
  GCAC_INLINE i64 target(int lane) const { return first_column + targets[lane]; }
  GCAC_INLINE bool stores(int lane) const { return (owners >> lane & 1) != 0; }
  GCAC_INLINE bool in_any(bool condition) const { return condition; }
  GCAC_INLINE Word from_west(const Word& value) const { return shuffled<west_of>(value, value); }
  GCAC_INLINE Word from_east(const Word& value) const { return shuffled<east_of>(value, value); }
};

// `packet(lane)` is a lane's four words.
template <class GetPacket>
GCAC_INLINE void gather_packets(Word* words, GetPacket packet) {
  const auto pair = [&](int lane) __attribute__((always_inline)) {
    return shuffle<0, 1, 2, 3, 4, 5, 6, 7>(reinterpret<Packet>(packet(lane)),
                                           reinterpret<Packet>(packet(lane + 4)));
  };
  Word packets[4];
  GCAC_UNROLL
  for (int k = 0; k < 4; ++k) {
#ifdef __AVX512F__
    packets[k] = shuffle<0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15>(pair(k), pair(k + 8));
#else
    packets[k] = pair(k);
#endif
  }
  transpose(packets, words);
}

template <class Use>
GCAC_INLINE void scatter_packets(const Word* words, Use use) {
  Word packets[4];
  transpose(words, packets);
  GCAC_UNROLL
  for (int lane = 0; lane < own_lanes; ++lane)
    use(lane, reinterpret<Quad<u32>>(packet_in(packets[lane % 4], lane / 4)));
}

#ifdef __AVX512F__
#define GCAC_MOVES_ADJACENT_PACKETS

// Two vectors of packets become one of their words `first` and `first + 1`, eight of each, and back.
template <int first>
constexpr int to_word_pair(int lane) {
  return lane % 8 * 4 + first + lane / 8;
}
template <int half>
constexpr int from_word_pairs(int lane) {
  return 4 * half + lane / 4 + lane % 4 * 8;
}
template <int half>
constexpr int halves(int lane) {
  return 8 * half + lane % 8 + lane / 8 * own_lanes;
}

// As gather_packets, where the lanes' packets lie in a row: four loads in place of sixteen.
GCAC_INLINE void load_adjacent(Word* words, const Quad<u32>* packets) {
  const auto four = [&](int n) { return word_of(packets[4 * n].cell); };
  const Word a = shuffled<to_word_pair<0>>(four(0), four(1)), b = shuffled<to_word_pair<2>>(four(0), four(1));
  const Word c = shuffled<to_word_pair<0>>(four(2), four(3)), d = shuffled<to_word_pair<2>>(four(2), four(3));
  words[0] = shuffled<halves<0>>(a, c);
  words[1] = shuffled<halves<1>>(a, c);
  words[2] = shuffled<halves<0>>(b, d);
  words[3] = shuffled<halves<1>>(b, d);
}

// The lanes must have no bands. Those that store nothing may lie outside the row.
GCAC_INLINE void store_adjacent(const Word* words, Quad<u32>* row, const Lanes& lanes) {
  using Ints = i32 __attribute__((vector_size(64)));
  const auto store_four = [&](int n, const Word& packets) {
    __builtin_ia32_storedqusi512_mask(reinterpret_cast<i32*>(row + lanes.first_column + 4 * n), Ints(packets),
                                      u16(lanes.stored_words >> 16 * n));
  };
  const Word a = shuffled<halves<0>>(words[0], words[1]), c = shuffled<halves<1>>(words[0], words[1]);
  const Word b = shuffled<halves<0>>(words[2], words[3]), d = shuffled<halves<1>>(words[2], words[3]);
  store_four(0, shuffled<from_word_pairs<0>>(a, b));
  store_four(1, shuffled<from_word_pairs<1>>(a, b));
  store_four(2, shuffled<from_word_pairs<0>>(c, d));
  store_four(3, shuffled<from_word_pairs<1>>(c, d));
}
#endif

// One random digit for each cell of the lanes' packets.
template <class Key>
GCAC_INLINE void draw_packets(Word* words, const Key& stream, const i32* columns, Along y, Along z,
                              int digit) {
  digits_of_lanes(stream, word_of(reinterpret_cast<const u32*>(columns)), y, z, Word() + digit, words);
}

// Each of 32 binary digits as a word of zeros or ones.
struct DigitMasks {
  u32 digits = 0;

  GCAC_INLINE u32 at(i32 digit) const { return i32(digits << (digit & 31)) >> 31; }
};

GCAC_INLINE Word either_mask(Word chooser, u32 mask, u32 other) { return (chooser & (mask ^ other)) ^ other; }

GCAC_INLINE u32 kept(u32 value) { return value; }

// A strip goes down the rows, which is too long a stride for the processor to guess.
GCAC_INLINE void prefetch(const void* address) {
  for (int line = 0; line <= own_lanes / 4; ++line)
    __builtin_prefetch(static_cast<const char*>(address) + 64 * line);
}

template <int Warps, int Unit, class Visit>
GCAC_INLINE void for_own_lanes(const Job& job, Share share, Visit visit) {
  // A row that was planned to wrap within the widest vector may not fit this one.
  const i32 halo =
      job.columns == most_cpu_lanes && own_lanes < most_cpu_lanes ? maximum(job.halo, 1) : job.halo;
  const i32 useful = own_lanes - 2 * halo;
  const i64 across = (job.columns + useful - 1) / useful, tasks = across * job.strips;
  for (i64 task = share.begin(tasks); task < share.end(tasks); ++task) {
    const i32 first = i32(task % across) * useful;
    visit(Lanes(task / across, first, minimum(useful, job.columns - first), halo), job);
  }
}

}  // namespace gcac::prelude
