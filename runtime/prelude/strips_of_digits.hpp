#pragma once

// Draws on bit planes: one binary digit for all the cells of a packet at a time.

#include "runtime/prelude/packet_draws.hpp"

namespace gcac::prelude {

template <class S>
GCAC_INLINE Along y_of_lanes(const S& strip, i32 position, int row) {
  return strip.lanes.by_position(position, [&](i32 own) { return strip.y(own, row); });
}
template <class S>
GCAC_INLINE Along z_of_lanes(const S& strip, i32 position) {
  return strip.lanes.by_position(position, [&](i32 own) { return strip.z(own); });
}

template <class S>
GCAC_BULKY Bits<S::rows> draw_digit(const S& strip, i32 position, i64 stream, int digit) {
  Bits<1> rows[S::rows];
  GCAC_UNROLL
  for (int row = 0; row < S::rows; ++row)
    draw_packets(rows[row].at, stream, strip.columns, y_of_lanes(strip, position, row),
                 z_of_lanes(strip, position), digit);
  return each<S::rows>([&](int i) { return rows[i / 4][i % 4]; });
}

// A `certain` threshold needs no digits.
GCAC_INLINE u64 fraction_of(i64 threshold) { return threshold == certain ? 0 : threshold; }

// Thirty-two digits of the classes' thresholds. Class n has place n % Places, which it may share with classes
// that need no digits.
template <int Places>
struct Digits {
  // No draws begin past so many of them, so that a turn stays within them all.
  static constexpr int span = 32 - most_digits_a_turn;
  DigitMasks ones[Places];
  DigitMasks goes_on;  // Whether any threshold has a one at that digit, or after it.

  template <int Classes>
  static GCAC_INLINE Digits from(i32 first, const i64 (&thresholds)[Classes]) {
    const auto masks = [&](u64 digits) {
      const u64 twice = (digits >> 32) * 0x100000001;
      return DigitMasks{u32(twice >> first % 32)};
    };
    u64 rests[Places] = {}, in_use = 0;
    GCAC_UNROLL
    for (int n = 0; n < Classes; ++n)
      rests[n % Places] |= first < 64 ? fraction_of(thresholds[n]) << first : 0;
    Digits digits;
    GCAC_UNROLL
    for (int n = 0; n < Places; ++n) {
      digits.ones[n] = masks(rests[n]);
      in_use |= rests[n];
    }
    digits.goes_on = masks((in_use | (0 - in_use)) & ~u64(0) << (64 - span));
    return digits;
  }
};

// What a draw needs of its classes' thresholds, which is the same all down a strip.
template <int Classes, int first_digit>
struct Odds {
  // Often half of the classes are certain, as when a Metropolis step costs no energy. Those of `random(n)`,
  // which has drawn its first digits already, seldom are.
  static constexpr int half = Classes < 4 || first_digit > 0 ? Classes : Classes / 2;

  DigitMasks is_certain, draws;  // By class.
  u32 fits_half;
  Digits<half> of_half;
  Digits<Classes> of_all;

  static GCAC_INLINE Odds of(const i64 (&thresholds)[Classes]) {
    u32 certainties = 0, fractions = 0, taken = 0, clashes = 0;
    GCAC_UNROLL
    for (int n = 0; n < Classes; ++n) {
      const u32 has_digits = fraction_of(thresholds[n]) != 0;
      certainties |= u32(thresholds[n] == certain) << (31 - n);
      fractions |= has_digits << (31 - n);
      clashes |= taken & has_digits << n % half;
      taken |= has_digits << n % half;
    }
    return {DigitMasks{certainties}, DigitMasks{fractions}, kept(clashes == 0),
            Digits<half>::from(first_digit, thresholds), Digits<Classes>::from(first_digit, thresholds)};
  }
};

// Some words of cells. One is open until a digit of its draw differs from its threshold's, and the draw is
// the less if the threshold had a one there.
template <int Words, int Places>
struct Drawers {
  Word members[Places][Words], open[Words], deciding[Words];

  // `drawn(k)` is that digit of word k.
  GCAC_INLINE void compare(const Digits<Places>& digits, i32 digit, auto drawn) {
    u32 ones[Places];
    GCAC_UNROLL
    for (int n = 0; n < Places; ++n) ones[n] = digits.ones[n].at(digit);
    GCAC_UNROLL
    for (int k = 0; k < Words; ++k) {
      Word wanted = Word() + ones[0];
      GCAC_UNROLL
      for (int n = 1; n < Places; ++n)
        wanted = n == 1 ? either_mask(members[n][k], ones[n], ones[0])
                        : (members[n][k] & ones[n]) | (~members[n][k] & wanted);
      deciding[k] = (open[k] & wanted) | (~open[k] & deciding[k]);
      open[k] = where_equal(open[k], wanted, drawn(k));
    }
  }

  // Until all are settled, or have passed their thresholds' last ones.
  template <class Draws, int Classes>
  GCAC_INLINE void settle(const Draws& draws, i32 digit, Digits<Places> digits,
                          const i64 (&thresholds)[Classes]) {
    const auto open_lanes = [&] {
      Word any = open[0];
      GCAC_UNROLL
      for (int k = 1; k < Words; ++k) any |= open[k];
      return lanes_with_bits(any & digits.goes_on.at(digit));
    };
    for (i32 first = digit;; first = digit) {
      u32 lanes = open_lanes();
      GCAC_ROLLED
      for (; are_many(lanes); lanes = open_lanes()) {
        GCAC_UNROLL
        for (int n = 0; n < Draws::digits_a_turn; ++n, ++digit) {
          const Bits<1> packet = draws.digit(digit);
          compare(digits, digit, [&](int k) { return draws.word_of(packet, k); });
        }
      }
#ifdef __CUDACC__
      GCAC_ROLLED
      for (; lanes != 0; lanes = open_lanes()) {
        const HelpedDraws<Words> helped(draws, lanes, digit);
        GCAC_UNROLL
        for (int n = 0; n < most_digits_a_turn; ++n, ++digit)
          compare(digits, digit, [&](int k) { return helped.word(n, k); });
      }
#endif
      if (digit < first + Digits<Places>::span) return;
      digits = Digits<Places>::from(digit, thresholds);
    }
  }
};

template <bool is_of_one_colour, int Places, int Classes, int first_digit, class S>
GCAC_BULKY Bits<1> draw_row(const S& strip, const RoundKeys& keys, Along y, Along z,
                            const Odds<Classes, first_digit>& odds, const Digits<Places>& digits,
                            const i64 (&thresholds)[Classes], const Bits<1> (&classes)[Classes]) {
  Bits<1> members = {};
  GCAC_UNROLL
  for (int n = 0; n < Classes; ++n) members = members | classes[n];
  using Draws = PacketDraws<is_of_one_colour>;
  const Draws draws(strip, keys, y, z, members);
  Drawers<Draws::words, Places> cells = {};
  GCAC_UNROLL
  for (int n = 0; n < Classes; ++n) {
    const u32 is_certain = odds.is_certain.at(n), has_digits = odds.draws.at(n);
    GCAC_UNROLL
    for (int k = 0; k < Draws::words; ++k) {
      const Word of_class = draws.word_of(classes[n], k);
      cells.members[n % Places][k] |= of_class;
      cells.deciding[k] |= of_class & is_certain;
      cells.open[k] |= of_class & has_digits;
    }
  }
  cells.settle(draws, first_digit, digits, thresholds);
  return draws.packet_of([&](int k) { return cells.deciding[k] & ~cells.open[k]; });
}

// Each cell draws against the threshold of the class that it is in; one in no class gets false. So do the
// rows `above` and `below`, whose results go unused.
template <bool is_of_one_colour, int above, int below, int Classes, int first_digit, class S>
GCAC_INLINE Bits<S::rows> draw_chances(const S& strip, i32 position, i64 stream,
                                       const Odds<Classes, first_digit>& odds,
                                       const i64 (&thresholds)[Classes],
                                       const Bits<S::rows> (&classes)[Classes]) {
  RoundKeys keys;
  GCAC_UNROLL
  for (int n = 0; n < 20; ++n) keys.words[n / 2][n % 2] = kept(round_key(stream, n / 2, n % 2));
  Bits<S::rows> result = everywhere<S::rows>(false);
  GCAC_UNROLL
  for (int row = above; row < S::rows - below; ++row) {
    Bits<1> of_row[Classes];
    GCAC_UNROLL
    for (int n = 0; n < Classes; ++n) of_row[n] = each<1>([&](int k) { return classes[n][4 * row + k]; });
    const Along y = y_of_lanes(strip, position, row), z = z_of_lanes(strip, position);
    const Bits<1> drawn =
        Odds<Classes, first_digit>::half < Classes && odds.fits_half
            ? draw_row<is_of_one_colour>(strip, keys, y, z, odds, odds.of_half, thresholds, of_row)
            : draw_row<is_of_one_colour>(strip, keys, y, z, odds, odds.of_all, thresholds, of_row);
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k) result[4 * row + k] = drawn[k];
  }
  return result;
}

}  // namespace gcac::prelude
