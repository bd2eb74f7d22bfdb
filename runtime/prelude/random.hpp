#pragma once

// Every draw is a pure function of a stream and a cell. Seeded results are promised to users, so nothing
// here may change what it returns. docs/random.md gives the same definitions.

#include "runtime/prelude/scalar.hpp"

namespace gcac::prelude {

struct Block {
  u32 word[4];
};

// Word 0 or 1 of a round's key. The first round's are the low and the high half of the key.
GCAC_INLINE u32 round_key(u64 key, int round, int word) {
  return u32(key >> 32 * word) + round * (word == 0 ? 0x9E3779B9u : 0xBB67AE85u);
}

// The same, worked out ahead for many calls.
struct RoundKeys {
  u32 words[10][2];
};
GCAC_INLINE u32 round_key(const RoundKeys& keys, int round, int word) { return keys.words[round][word]; }

constexpr u32 first_factor = 0xD2511F53, second_factor = 0xCD9E8D57;

// Left to itself, NVRTC may make this a product of 64-bit numbers, which takes an addition more.
GCAC_INLINE u64 wide_product(u32 a, u32 b) {
#ifdef __CUDA_ARCH__
  u64 product = 0;
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
#else
  return u64(a) * b;
#endif
}

template <class Key>
GCAC_INLINE Block philox_round(const Key& key, int round, const Block& block) {
  const u32 a = block.word[0], b = block.word[1], c = block.word[2], d = block.word[3];
  const u64 first = wide_product(a, first_factor), second = wide_product(c, second_factor);
  return {{u32(second >> 32) ^ b ^ round_key(key, round, 0), u32(second),
           u32(first >> 32) ^ d ^ round_key(key, round, 1), u32(first)}};
}

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
template <class Key>
GCAC_INLINE Block philox(const Key& key, u32 a, u32 b, u32 c, u32 d) {
  Block block = {{a, b, c, d}};
  GCAC_UNROLL
  for (int round = 0; round < 10; ++round) block = philox_round(key, round, block);
  return block;
}

// The last counter word says what a call is for. Values below 64 number the binary digits.
constexpr u32 words_call = 64, substream_call = 65;
// Control code draws as the cell that has this for every coordinate.
constexpr u32 control_cell = 0xFFFFFFFF;

GCAC_INLINE i64 first_two_words(const Block& block) { return i64(u64(block.word[1]) << 32 | block.word[0]); }

// A stream is a key. This derives the one for a generation, a foreach, a site or a loop's iteration.
GCAC_INLINE i64 substream(i64 stream, i64 number) {
  return first_two_words(philox(stream, u32(number), u32(u64(number) >> 32), 0, substream_call));
}

// One binary digit for each cell of a packet of 128 along x. Cell i of the packet has bit i / 4 of word i
// % 4.
template <class Key>
GCAC_INLINE Block digits_of_packet(const Key& stream, u32 packet, u32 y, u32 z, u32 digit) {
  return philox(stream, packet, y, z, digit);
}

GCAC_INLINE u32 digit_of_cell(i64 stream, u32 x, u32 y, u32 z, u32 digit) {
  const Block block = digits_of_packet(stream, x / 128, y, z, digit);
  const u32 word = x & 2 ? (x & 1 ? block.word[3] : block.word[2]) : (x & 1 ? block.word[1] : block.word[0]);
  return word >> (x % 128 / 4) & 1;
}

// The cell's first `count` digits as a number; digit 0 is the most significant.
GCAC_INLINE i64 draw_digits(i64 stream, u32 x, u32 y, u32 z, int count) {
  i64 number = 0;
  for (int digit = 0; digit < count; ++digit) number = number << 1 | digit_of_cell(stream, x, y, z, digit);
  return number;
}

// A threshold is the first 64 binary digits of a probability. No f64 below 1 has them all set.
constexpr i64 certain = -1;

// Whether 32 digits begin a number within 2^-16 of 0 or of 1.
GCAC_INLINE bool is_extreme(u32 digits) { return digits + 0x10000 < 0x20000; }

// Only an extreme probability keeps more than 32 digits. NaN gives 0.
GCAC_INLINE i64 chance_threshold(f64 p) {
  if (!(p > 0 && p < 1)) return p >= 1 ? certain : 0;
  const u64 digits = u64(p * 0x1p64);
  return i64(is_extreme(u32(digits >> 32)) ? digits : digits >> 32 << 32);
}

// Whether the cell's digits are below the threshold's. The first that differs settles it.
GCAC_INLINE bool draw_chance(i64 stream, u32 x, u32 y, u32 z, i64 threshold) {
  if (threshold == certain) return true;
  u64 rest = threshold;
  for (u32 digit = 0; rest != 0; ++digit, rest <<= 1)
    if (digit_of_cell(stream, x, y, z, digit) != rest >> 63) return rest >> 63;
  return false;
}

constexpr i64 most_choices = 64;

GCAC_INLINE bool is_few(i64 n) { return n >= 1 && n <= most_choices; }

// n times the cell's 64 digits, rounded down, or 0 unless n is few. Digits are drawn until it is settled.
GCAC_INLINE i64 draw_below(i64 stream, u32 x, u32 y, u32 z, i64 n) {
  if (!is_few(n)) return 0;
  u64 lowest = 0, open = ~u64(0);
  for (u32 digit = 0; multiply_high(lowest, n) != multiply_high(lowest | open, n); ++digit, open >>= 1)
    lowest |= u64(digit_of_cell(stream, x, y, z, digit)) << (63 - digit);
  return i64(multiply_high(lowest, n));
}

GCAC_INLINE i64 draw_words(i64 stream, u32 x, u32 y, u32 z) {
  return first_two_words(philox(stream, x, y, z, words_call));
}

// In 0..n-1; 0 when n is below 1.
GCAC_INLINE i64 words_below(i64 words, i64 n) { return n > 0 ? i64(multiply_high(words, n)) : 0; }

GCAC_INLINE f32 words_to_uniform(i64 words) { return f32(u32(words) >> 8) * 0x1p-24f; }

}  // namespace gcac::prelude
