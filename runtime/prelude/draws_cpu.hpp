#pragma once

// Draws on a CPU: those that a chunk of cells makes together before it is computed, and those of one vector.

#include "runtime/prelude/cells.hpp"
#include "runtime/prelude/vectors_cpu.hpp"

namespace gcac::prelude {

GCAC_INLINE RoundKeys keys_of(i64 stream) {
  RoundKeys keys;
  for (int n = 0; n < 20; ++n) keys.words[n / 2][n % 2] = round_key(stream, n / 2, n % 2);
  return keys;
}

// The first `count` digits of every cell of own_lanes / 4 packets. A call gives one digit of a packet's
// cells, so the 32 calls of each packet are transposed.
GCAC_OUT_OF_LINE void draw_for_packets(i64 stream, i32 first_packet, i32 y, i32 z, int count, u32* digits) {
  const RoundKeys keys = keys_of(stream);
  Word rows[32] = {};
  GCAC_ROLLED
  for (int digit = 0; digit < count; digit += 4) {
    Word words[4];
    digits_of_lanes(keys, first_packet + counting<Word>() / 4, y, z, digit + 3 - counting<Word>() % 4, words);
    transpose(words, &rows[28 - digit]);
  }
  u32 low = 0x0000FFFF;
  GCAC_UNROLL
  for (int half = 16; half != 0; half /= 2, low ^= low << half)
    for (int pair = 0; pair < 16; ++pair) {
      const int row = pair + (pair & -half);
      const Word exchanged = ((rows[row] >> half) ^ rows[row + half]) & low;
      rows[row] ^= exchanged << half;
      rows[row + half] ^= exchanged;
    }
  for (int row = 0; row < 32; ++row)
    for (int packet = 0; packet < own_lanes / 4; ++packet) {
      const Packet cells = packet_in(rows[row], packet);
      __builtin_memcpy(&digits[packet * packet_cells + 4 * row], &cells, sizeof cells);
    }
}

// For a threshold that all cells share, a dozen digits settle which side each is on. The cells of own_lanes
// packets get the lowest number if they are below it, and otherwise the highest.
GCAC_OUT_OF_LINE void draw_against(i64 stream, i32 first_packet, i32 y, i32 z, u64 threshold, u32* digits) {
  const RoundKeys keys = keys_of(stream);
  Word open[4], not_below[4], packets[4];
  for (int k = 0; k < 4; ++k) open[k] = not_below[k] = i64(threshold) == certain ? Word() : ~Word();
  for (u32 digit = 0; threshold != 0 && any_bit(open[0] | open[1] | open[2] | open[3]);
       ++digit, threshold <<= 1) {
    const u32 wanted = u32(i64(threshold) >> 63);
    Word drawn[4];
    digits_of_lanes(keys, first_packet + counting<Word>(), y, z, Word() + digit, drawn);
    for (int k = 0; k < 4; ++k) {
      not_below[k] &= ~(open[k] & wanted & ~drawn[k]);
      open[k] &= ~(drawn[k] ^ wanted);
    }
  }
  transpose(not_below, packets);
  for (int packet = 0; packet < own_lanes; ++packet) {
    const Packet words = packet_in(packets[packet % 4], packet / 4);
    GCAC_UNROLL
    for (int bit = 0; bit < 32; ++bit) {
      const auto cells = reinterpret<i32 __attribute__((vector_size(16)))>(words << (31 - bit)) >> 31;
      __builtin_memcpy(&digits[packet * packet_cells + 4 * bit], &cells, sizeof cells);
    }
  }
}

// Only extreme digits can tie with a threshold that has more than 32, so only their cells get the next 32.
GCAC_OUT_OF_LINE void draw_tails(i64 stream, i32 first, i32 y, i32 z, i32 count, const u32* digits,
                                 u32* tails) {
  u32 extremes = 0;
  for (i32 n = 0; n < count; ++n) tails[n] = 0, extremes += is_extreme(digits[n]);
  GCAC_ROLLED
  for (i32 n = 0; extremes > 0; ++n)
    if (is_extreme(digits[n])) tails[n] = u32(draw_digits(stream, first + n, y, z, 64)), --extremes;
}

// Turns each cell's 32 digits into its choice among `bound`.
GCAC_OUT_OF_LINE void choose_below(i64 stream, i32 first, i32 y, i32 z, i32 count, u32 bound, u32* digits) {
  u32 doubts = 0;
  for (i32 n = 0; n < count; ++n) {
    doubts += is_near_carry(digits[n], bound);
    digits[n] = u32(u64(digits[n]) * bound >> 32);
  }
  GCAC_ROLLED
  for (i32 n = 0; doubts > 0 && n < count; ++n)
    digits[n] = u32(called<draw_below>(stream, first + n, y, z, bound));
}

// Shared draw n, for `count` cells from `first`, where a packet starts.
template <class Rule, class Arguments>
GCAC_INLINE void draw_shared(const Arguments& a, int n, i32 first, i32 y, i32 z, i32 count, u32* digits,
                             u32* tails) {
  const i64 stream = Rule::stream(a, n), operand = Rule::operand(a, n);
  const Use use = Rule::use(n);
  if (use == Use::Below && !is_few(operand)) return void(__builtin_memset(digits, 0, count * sizeof *digits));
  for (i32 done = 0; done < count; done += packet_cells * own_lanes / (use == Use::OneChance ? 1 : 4)) {
    const i32 packet = (first + done) / packet_cells;
    if (use == Use::OneChance)
      draw_against(stream, packet, y, z, operand, &digits[done]);
    else
      draw_for_packets(stream, packet, y, z, use == Use::Digits ? Rule::digits : 32, &digits[done]);
  }
  if (use == Use::Chances) draw_tails(stream, first, y, z, count, digits, tails);
  if (use == Use::Below) choose_below(stream, first, y, z, count, u32(operand), digits);
}

// What the cells of a chunk have drawn together, by the number of the draw.
template <class Rule>
struct Drawn {
  u32 digits[Rule::draws][fold_cells], tails[Rule::draws][fold_cells];

  template <class Arguments>
  GCAC_INLINE Drawn(const Arguments& a, i32 first, i32 last, i32 y, i32 z) {
    const i32 count = (last - first + packet_cells - 1) / packet_cells * packet_cells;
    GCAC_UNROLL
    for (int n = 0; n < Rule::draws; ++n) draw_shared<Rule>(a, n, first, y, z, count, digits[n], tails[n]);
  }
};

// A threshold or a draw's words. As two 32-bit halves they allow a vector twice the lanes.
template <int lanes>
struct Halves {
  Vector<u32, lanes> high, low;
};

template <int lanes, class T>
GCAC_INLINE Halves<lanes> halves_of(T whole) {
  using V = Vector<u32, lanes>;
  if constexpr (Simd<T>)
    return {convert<V>(Unsigned<T>(whole) >> 32), convert<V>(whole)};
  else
    return {splat<V>(u64(whole) >> 32), splat<V>(whole)};
}

template <int lanes>
GCAC_INLINE Vector<i64, lanes> joined(Halves<lanes> halves) {
  using V = Vector<u64, lanes>;
  return Vector<i64, lanes>(convert<V>(halves.high) << 32 | convert<V>(halves.low));
}

template <int lanes>
GCAC_INLINE i64 lane_of(const Halves<lanes>& halves, int lane) {
  return i64(u64(halves.high[lane]) << 32 | halves.low[lane]);
}

template <Simd Mask, int lanes>
GCAC_INLINE Halves<lanes> blend(Mask mask, Halves<lanes> yes, Halves<lanes> no) {
  return {blend(mask, yes.high, no.high), blend(mask, yes.low, no.low)};
}

// Takes the next 32 digits off a fraction. Every step is exact, and no conversion is beyond an i32.
template <class V>
GCAC_INLINE Like<u32, V> next_digits(V& fraction) {
  Like<u32, V> digits = {};
  GCAC_UNROLL
  for (int half = 0; half < 2; ++half) {
    const auto whole = convert<Like<i32, V>>(fraction * 0x1p16f);
    fraction = fraction * 0x1p16f - convert<V>(whole);
    digits = digits << 16 | Like<u32, V>(whole);
  }
  return digits;
}

template <Simd V>
GCAC_INLINE Halves<lanes_of<V>> chance_threshold(V p) {
  using Digits = Like<u32, V>;
  const auto is_certain = Digits(convert<Signed<Digits>>(p >= 1));
  V fraction = (p > 0) & (p < 1) ? p : V();
  const Digits high = next_digits(fraction), low = next_digits(fraction);
  return {high | is_certain, (high + 0x10000 < 0x20000 ? low : Digits()) | is_certain};
}

// Whether shared draw n is below a threshold, for the cells from `first` in their chunk.
template <int n, class Rule, int lanes>
GCAC_INLINE Vector<i32, lanes> is_below(const Drawn<Rule>& drawn, i32 first, Halves<lanes> threshold) {
  const auto digits = load<lanes>(&drawn.digits[n][first]);
  if (Rule::use(n) == Use::OneChance) return digits == 0;
  const auto tails = load<lanes>(&drawn.tails[n][first]);
  return (digits < threshold.high) | ((digits == threshold.high) & (tails < threshold.low)) |
         ((threshold.high & threshold.low) == u32(certain));
}

// From here on, the draws of the cells from x, with a stream that they share.
template <int lanes>
static inline Halves<lanes> draw_words(i64 stream, i32 x, i32 y, i32 z) {
  using V = Vector<u32, lanes>;
  V words[4];
  digits_of_lanes(stream, counting<V>() + u32(x), y, z, splat<V>(words_call), words);
  return {words[1], words[0]};
}

template <int lanes>
GCAC_INLINE Vector<f32, lanes> words_to_uniform(Halves<lanes> words) {
  return convert<Vector<f32, lanes>>(Vector<i32, lanes>(words.low >> 8)) * 0x1p-24f;
}

// The first own_lanes digits, for which one call of Philox on a vector is enough.
template <int lanes>
GCAC_OUT_OF_LINE Vector<u32, lanes> first_digits(i64 stream, i32 x, i32 y, i32 z) {
  using V = Vector<u32, lanes>;
  if constexpr (lanes < 4) {
    return by_lanes<V>([&](int lane) { return draw_digits(stream, x + lane, y, z, own_lanes); });
  } else {
    Word words[4], packets[4];
    digits_of_lanes(stream, Word() + u32(x / packet_cells), y, z, counting<Word>(), words);
    transpose(words, packets);
    const V bits = (counting<V>() + u32(x % packet_cells)) >> 2;
    V digits = {};
    GCAC_UNROLL
    for (int digit = 0; digit < own_lanes; ++digit)
      digits = digits << 1 |
               (repeated<V>(packet_in(packets[digit % 4], digit / 4), Counting<lanes>()) >> bits & 1);
    return digits;
  }
}

template <int lanes>
GCAC_OUT_OF_LINE Vector<i32, lanes> draw_digits(i64 stream, i32 x, i32 y, i32 z, int count) {
  using V = Vector<i32, lanes>;
  if (count <= own_lanes) return V(first_digits<lanes>(stream, x, y, z) >> (own_lanes - count));
  return by_lanes<V>([&](int lane) { return draw_digits(stream, x + lane, y, z, count); });
}

// The lanes that the first digits leave open draw by themselves.
template <int lanes>
GCAC_OUT_OF_LINE Vector<i32, lanes> draw_chance(i64 stream, i32 x, i32 y, i32 z, Halves<lanes> threshold) {
  const auto digits = first_digits<lanes>(stream, x, y, z), first = threshold.high >> (32 - own_lanes);
  if (!any_lane(digits == first)) return digits < first;
  return by_lanes<Vector<i32, lanes>>([&](int lane) {
    return -i32(digits[lane] == first[lane] ? draw_chance(stream, x + lane, y, z, lane_of(threshold, lane))
                                            : digits[lane] < first[lane]);
  });
}

template <int lanes>
GCAC_OUT_OF_LINE Vector<i32, lanes> draw_below(i64 stream, i32 x, i32 y, i32 z, i64 n) {
  using V = Vector<i32, lanes>;
  if (!is_few(n)) return V();
  const auto product = first_digits<lanes>(stream, x, y, z) * u32(n);
  const V low = V(product >> own_lanes), high = V((product + u32(n - 1)) >> own_lanes);
  if (!any_lane(low != high)) return low;
  return by_lanes<V>(
      [&](int lane) { return low[lane] == high[lane] ? low[lane] : draw_below(stream, x + lane, y, z, n); });
}

}  // namespace gcac::prelude
