#pragma once

// Draws on bit planes: one binary digit for all the cells of a packet at a time.

#include "runtime/prelude/strips_of_bits.hpp"

namespace gcac::prelude {

template <class S>
GCAC_INLINE Along y_of_lanes(const S& strip, i32 position, int row) {
  return strip.lanes.by_position(position, [&](i32 own) { return strip.y(own, row); });
}
template <class S>
GCAC_INLINE Along z_of_lanes(const S& strip, i32 position) {
  return strip.lanes.by_position(position, [&](i32 own) { return strip.z(own); });
}

template <class S, class Key>
GCAC_INLINE Bits<1> digit_of_packets(const S& strip, const Key& stream, Along y, Along z, int digit) {
  Bits<1> words;
  draw_packets(words.at, stream, strip.columns, y, z, digit);
  return words;
}

template <class S>
GCAC_BULKY Bits<S::rows> draw_digit(const S& strip, i32 position, i64 stream, int digit) {
  Bits<1> rows[S::rows];
  GCAC_UNROLL
  for (int row = 0; row < S::rows; ++row)
    rows[row] =
        digit_of_packets(strip, stream, y_of_lanes(strip, position, row), z_of_lanes(strip, position), digit);
  return each<S::rows>([&](int i) { return rows[i / 4][i % 4]; });
}

// For the cells of the classes from `first` up to `last`, compares digits from the top until every cell has
// met one that differs from its threshold's, which takes about a dozen for a warp's cells.
template <int first_digit, int first, int last, int Classes, class S>
GCAC_BULKY Bits<1> compare_digits(const S& strip, const RoundKeys& stream, Along y, Along z,
                                  const u64 (&thresholds)[Classes], const Bits<1> (&classes)[Classes]) {
  Bits<1> deciding = {}, open = {};
  u64 digits_in_use = 0;
  GCAC_UNROLL
  for (int n = first; n < last; ++n) {
    open = open | (classes[n] & everywhere<1>(thresholds[n] != 0));
    digits_in_use |= thresholds[n];
  }
  const i32 digits = digits_in_use == 0 ? 0 : 1 + leading_zeros(digits_in_use & (0 - digits_in_use));
  const auto goes_on = [&](i32 digit, i32 end) {
    return any_bit((open[0] | open[1] | open[2] | open[3]) & u32((digit - end) >> 31));
  };
  i32 digit = first_digit;
  GCAC_ROLLED
  while (goes_on(digit, digits)) {
    DigitMasks ones[last - first];
    GCAC_UNROLL
    for (int n = first; n < last; ++n)
      ones[n - first] = DigitMasks{u32(digit < 32 ? thresholds[n] >> 32 : thresholds[n])};
    const i32 end = minimum(digits, (digit | 31) + 1);
    GCAC_ROLLED
    do {
      const Bits<1> drawn = digit_of_packets(strip, stream, y, z, digit);
      Bits<1> wanted = {};
      GCAC_UNROLL
      for (int n = first; n < last; ++n) {
        const u32 has_one = ones[n - first].at(digit);
        wanted = each<1>([&](int k) { return wanted[k] | (classes[n][k] & has_one); });
      }
      deciding = (open & wanted) | (~open & deciding);
      open = open & ~(wanted ^ drawn);
    } while (goes_on(++digit, end));
  }
  // A draw is below its threshold if the threshold had a one where they first differed.
  return deciding & ~open;
}

// Each cell draws against the threshold of the class that it is in; one in no class gets false. So do the
// rows `above` and `below`, whose results go unused.
template <int Classes, int first_digit, int above, int below, class S>
GCAC_INLINE Bits<S::rows> draw_chances(const S& strip, i32 position, i64 stream,
                                       const i64 (&thresholds)[Classes],
                                       const Bits<S::rows> (&classes)[Classes]) {
  RoundKeys keys;
  GCAC_UNROLL
  for (int n = 0; n < 20; ++n) keys.words[n / 2][n % 2] = kept(round_key(stream, n / 2, n % 2));
  // Often one half of the classes is certain, as when a Metropolis step costs no energy, and needs no digits.
  constexpr int half = Classes < 4 || first_digit > 0 ? Classes : Classes / 2;
  u64 fractions[Classes], after_first_half = 0, before_last_half = 0;
  GCAC_UNROLL
  for (int n = 0; n < Classes; ++n) {
    fractions[n] = thresholds[n] == certain ? 0 : thresholds[n];
    if (n >= half) after_first_half |= fractions[n];
    if (n < Classes - half) before_last_half |= fractions[n];
  }
  Bits<S::rows> result = everywhere<S::rows>(false);
  GCAC_UNROLL
  for (int row = above; row < S::rows - below; ++row) {
    Bits<1> drawn = {}, all[Classes];
    GCAC_UNROLL
    for (int n = 0; n < Classes; ++n) {
      all[n] = each<1>([&](int k) { return classes[n][4 * row + k]; });
      drawn = drawn | (all[n] & everywhere<1>(thresholds[n] == certain));
    }
    const Along y = y_of_lanes(strip, position, row), z = z_of_lanes(strip, position);
    if (after_first_half == 0)
      drawn = drawn | compare_digits<first_digit, 0, half>(strip, keys, y, z, fractions, all);
    else if (before_last_half == 0)
      drawn = drawn | compare_digits<first_digit, Classes - half, Classes>(strip, keys, y, z, fractions, all);
    else
      drawn = drawn | compare_digits<first_digit, 0, Classes>(strip, keys, y, z, fractions, all);
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k) result[4 * row + k] = drawn[k];
  }
  return result;
}

}  // namespace gcac::prelude
