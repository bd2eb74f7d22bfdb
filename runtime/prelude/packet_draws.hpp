#pragma once

// The digits of a lane's packet, one after another, for those of its words whose cells may draw.

#include "runtime/prelude/strips_of_bits.hpp"

namespace gcac::prelude {

// One colour of a checkerboard is two of a packet's words.
template <bool is_of_one_colour>
struct DrawingWords {
  static constexpr int words = is_of_one_colour ? 2 : 4;
  decltype(Word() != 0) are_even;

  template <class S>
  GCAC_INLINE DrawingWords(const S& strip, const Bits<1>& members) {
    Word even = members[0] | members[2];
    // Past the end of a row of odd width, the colours change places.
    if (is_of_one_colour && S::is_border && strip.grid.width % 2 != 0) {
      u32 in_row[2][own_lanes];
      GCAC_UNROLL_ON_GPU
      for (int n = 0; n < 2 * own_lanes; ++n)
        in_row[n % 2][n / 2] =
            cells_between(0, strip.grid.width - strip.columns[n / 2] * packet_cells, 2 * (n % 2));
      even = (members[0] & prelude::word_of(in_row[0])) | (members[2] & prelude::word_of(in_row[1]));
    }
    are_even = even != 0;
  }

  GCAC_INLINE Word word_of(const Bits<1>& packet, int k) const {
    if constexpr (is_of_one_colour) return are_even ? packet[2 * k] : packet[2 * k + 1];
    return packet[k];
  }
  GCAC_INLINE Bits<1> packet_of(auto word) const {
    return each<1>([&](int k) -> Word {
      if constexpr (!is_of_one_colour) return word(k);
      if (k % 2 == 0) return are_even ? word(k / 2) : Word();
      return are_even ? Word() : word(k / 2);
    });
  }
};

#ifndef __CUDACC__

template <bool is_of_one_colour>
struct PacketDraws : DrawingWords<is_of_one_colour> {
  static constexpr int digits_a_turn = 1;
  const RoundKeys& keys;
  const i32* columns;
  Along y, z;

  GCAC_INLINE PacketDraws(const auto& strip, const RoundKeys& stream, Along row, Along slice,
                          const Bits<1>& members)
      : DrawingWords<is_of_one_colour>(strip, members),
        keys(stream),
        columns(strip.columns),
        y(row),
        z(slice) {}

  GCAC_INLINE Bits<1> digit(i32 place) const {
    Bits<1> packet;
    draw_packets(packet.at, keys, columns, y, z, place);
    return packet;
  }
};

constexpr int most_digits_a_turn = 1;

GCAC_INLINE Word where_equal(Word cells, Word a, Word b) { return cells & ~(a ^ b); }
GCAC_INLINE u32 lanes_with_bits(Word word) { return any_bit(word); }
GCAC_INLINE bool are_many(u32 lanes) { return lanes != 0; }

#else

template <bool is_of_one_colour>
struct PacketDraws : DrawingWords<is_of_one_colour> {
  // A vote after each digit would take a tenth of the time of two words.
  static constexpr int digits_a_turn = is_of_one_colour ? 2 : 1;
  const RoundKeys& keys;
  // What Philox's first three rounds make of all but the digit's place.
  u32 shared[5];
  u32 factors[2] = {first_factor, second_factor};

  GCAC_INLINE PacketDraws(const auto& strip, const RoundKeys& stream, i32 y, i32 z, const Bits<1>& members)
      : DrawingWords<is_of_one_colour>(strip, members), keys(stream) {
    const Block first = philox_round(keys, 0, {{u32(strip.columns[0]), u32(y), u32(z), 0}});
    const Block second = philox_round(keys, 1, {{first.word[0], first.word[1], 0, first.word[3]}});
    const Block third = philox_round(keys, 2, {{0, 0, second.word[2], second.word[3]}});
    shared[0] = first.word[2];
    shared[1] = second.word[0];
    GCAC_UNROLL
    for (int n = 0; n < 3; ++n) shared[2 + n] = third.word[n];
    // Hidden, so that the products in digit() stay apart from the wide ones.
    asm("" : "+r"(factors[0]), "+r"(factors[1]));
  }

  GCAC_INLINE Bits<1> digit(i32 place) const {
    const u64 second = wide_product(shared[0] ^ place, second_factor);
    const u64 third = wide_product(u32(second >> 32) ^ shared[1], first_factor);
    Block block = {{u32(second) ^ shared[2], shared[3], u32(third >> 32) ^ shared[4], u32(third)}};
    GCAC_UNROLL
    for (int round = 3; round < 9; ++round) block = philox_round(keys, round, block);
    const Block last = philox_round(keys, 9, block);
    if constexpr (!is_of_one_colour) return each<1>([&](int k) { return last.word[k]; });
    // A product of its own can be predicated, where the low half of the wide one would need a selection.
    return {{last.word[0], block.word[2] * factors[1], last.word[2], block.word[0] * factors[0]}};
  }

  GCAC_INLINE PacketDraws of_lane(i32 lane) const {
    PacketDraws other = *this;
    GCAC_UNROLL
    for (int n = 0; n < 5; ++n) other.shared[n] = __shfl_sync(0xFFFFFFFF, shared[n], lane);
    if constexpr (is_of_one_colour) other.are_even = __shfl_sync(0xFFFFFFFF, i32(this->are_even), lane) != 0;
    return other;
  }
};

// A warp's cells take about twelve digits to settle, and a lane's about seven. So once few lanes are open,
// each has a group of lanes draw its next digits at once.
constexpr int most_digits_a_turn = 4;

GCAC_INLINE Word where_equal(Word cells, Word a, Word b) { return lop3<0x90>(cells, a, b); }
GCAC_INLINE u32 lanes_with_bits(Word word) { return __ballot_sync(0xFFFFFFFF, word != 0); }
GCAC_INLINE bool are_many(u32 lanes) { return __popc(lanes) > 32 / most_digits_a_turn; }

// The nth of the lanes that ask is served by the nth group.
template <int Words>
struct HelpedDraws {
  u32 first_helper;
  Word drawn[Words];  // For the lane that this one serves.

  GCAC_INLINE HelpedDraws(const auto& draws, u32 asking, i32 first_digit) {
    const u32 lane = threadIdx.x % 32;
    first_helper = __popc(asking & ((1U << lane) - 1)) * most_digits_a_turn;
    GCAC_UNROLL
    for (u32 bit = most_digits_a_turn; bit < 32; bit *= 2) {
      // Left to itself, NVRTC takes three instructions for this test.
      u32 has_bit = 0;
      asm("and.b32 %0, %1, %2;" : "=r"(has_bit) : "r"(first_helper), "r"(bit));
      asking &= lanes_with_bits(has_bit) ^ (lane & bit ? 0 : ~0U);
    }
    const auto served = draws.of_lane(31 - __clz(asking));
    const Bits<1> packet = served.digit(first_digit + lane % most_digits_a_turn);
    GCAC_UNROLL
    for (int k = 0; k < Words; ++k) drawn[k] = served.word_of(packet, k);
  }

  // Word k of the nth digit.
  GCAC_INLINE Word word(int n, int k) const { return __shfl_sync(0xFFFFFFFF, drawn[k], first_helper + n); }
};

#endif

}  // namespace gcac::prelude
