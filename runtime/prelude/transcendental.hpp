#pragma once

// The language's transcendental functions, from IEEE operations alone, so that every target gives the same
// bits. Those bits are promised to users: nothing here may change what it returns. docs/functions.md has the
// measured errors. Special cases are selections, not branches, so the same text serves a CPU's vectors, whose
// arithmetic must then be declared first.

#include "runtime/prelude/scalar.hpp"

namespace gcac::prelude {
namespace elementary {

// The coefficients run from the constant term up.
template <class Real, class... Higher>
GCAC_INLINE Real polynomial(Real x, auto lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return lowest - Real();
  } else {
    return fused(polynomial(x, higher...), x, lowest);
  }
}

// What differs between the two precisions. A `_low` constant is what rounding took from its namesake. Each
// series interpolates its function at Chebyshev nodes:
//   exp_series(r)       (exp(r) - 1 - r) / r^2               |r| <= 0.3467
//   atanh_series(s^2)   (2 atanh(s) - 2s - 2s^3 / 3) / s^5   s^2 <= 0.02945
//   sin_series(r^2)     (sin(r) - r) / r^3                   r^2 <= 0.625
//   cos_series(r^2)     (cos(r) - 1 + r^2 / 2) / r^4         r^2 <= 0.625
//   atan_series(t^2)    (atan(t) - t) / t^3                  t^2 <= 1
// and log_tail(f) is log(1 + f) - f, for 1 + f between the square roots of 1/2 and 2.
template <class Real>
struct Precision;

template <>
struct Precision<f32> {
  using Bits = u32;
  static constexpr int fraction_bits = 23, bias = 127;
  static constexpr f32 least_normal = 0x1p-126f, exp_limit = 110, huge_angle = 0x1p16f;
  static constexpr f32 ln2 = 0.6931472f, ln2_low = -1.9046542e-09f;
  static constexpr f32 log2e = 1.442695f, log2e_low = 1.925963e-08f;
  static constexpr f32 half_pi = 1.5707964f, half_pi_low = -4.371139e-08f, half_pi_lowest = -1.7151245e-15f;
  static constexpr f32 two_thirds_low = -1.9868216e-08f;

  template <class Real>
  static GCAC_INLINE Real exp_series(Real r) {
    return polynomial(r, 0.5f, 0.16666667f, 0.041666463f, 0.0083333105f, 0.0013933674f, 0.00019891017f);
  }
  template <class Real>
  static GCAC_INLINE Real atanh_series(Real z) {
    return polynomial(z, 0.40000015f, 0.2856223f, 0.23048522f);
  }
  template <class Real>
  static GCAC_INLINE Real log_tail(Real f) {
    return f * f *
           polynomial(f, -0.49999997f, 0.3333333f, -0.2500078f, 0.2000123f, -0.16626619f, 0.14204954f,
                      -0.13127966f, 0.12722076f, -0.07671612f);
  }
  template <class Real>
  static GCAC_INLINE Real sin_series(Real z) {
    return polynomial(z, -0.16666664f, 0.008332733f, -0.00019584564f);
  }
  template <class Real>
  static GCAC_INLINE Real cos_series(Real z) {
    return polynomial(z, 0.041666664f, -0.0013888287f, 2.4544608e-05f);
  }
  template <class Real>
  static GCAC_INLINE Real atan_series(Real z) {
    return polynomial(z, -0.3333333f, 0.1999974f, -0.14278568f, 0.110337645f, -0.0865688f, 0.06250169f,
                      -0.03587154f, 0.013507771f, -0.0023869972f);
  }
};

template <>
struct Precision<f64> {
  using Bits = u64;
  static constexpr int fraction_bits = 52, bias = 1023;
  static constexpr f64 least_normal = 0x1p-1022, exp_limit = 750, huge_angle = 0x1p30;
  static constexpr f64 ln2 = 0.6931471805599453, ln2_low = 2.3190468138462996e-17;
  static constexpr f64 log2e = 1.4426950408889634, log2e_low = 2.0355273740931033e-17;
  static constexpr f64 half_pi = 1.5707963267948966, half_pi_low = 6.123233995736766e-17,
                       half_pi_lowest = -1.4973849048591698e-33;
  static constexpr f64 two_thirds_low = 3.700743415417188e-17;

  template <class Real>
  static GCAC_INLINE Real exp_series(Real r) {
    return polynomial(r, 0.5, 0.1666666666666667, 0.041666666666666644, 0.00833333333332612,
                      0.0013888888888896657, 0.00019841269874873975, 2.4801587301018072e-05,
                      2.755725533255441e-06, 2.7557294033721197e-07, 2.510524515390137e-08,
                      2.090852380824562e-09);
  }
  template <class Real>
  static GCAC_INLINE Real atanh_series(Real z) {
    return polynomial(z, 0.40000000000000024, 0.28571428571338325, 0.22222222271185313, 0.18181808234003144,
                      0.15385575782820043, 0.13285924657242199, 0.1291402271694836);
  }
  // A series in f would need over twenty terms. 1 + f = (1 + s) / (1 - s), and 2s = f - s f.
  template <class Real>
  static GCAC_INLINE Real log_tail(Real f) {
    const Real s = f / (2 + f), z = s * s;
    return s * fused(z, fused(z, atanh_series(z), 2.0 / 3), -f);
  }
  template <class Real>
  static GCAC_INLINE Real sin_series(Real z) {
    return polynomial(z, -0.16666666666666666, 0.008333333333330787, -0.00019841269836515815,
                      2.755731597746006e-06, -2.5051105945260848e-08, 1.5916275566131983e-10);
  }
  template <class Real>
  static GCAC_INLINE Real cos_series(Real z) {
    return polynomial(z, 0.041666666666666664, -0.0013888888888887296, 2.4801587298613823e-05,
                      -2.7557317193473843e-07, 2.087613006576344e-09, -1.1381472741781293e-11);
  }
  template <class Real>
  static GCAC_INLINE Real atan_series(Real z) {
    return polynomial(z, -0.3333333333333333, 0.1999999999999753, -0.14285714285384132, 0.11111111093490827,
                      -0.09090908590891934, 0.07692298971033217, -0.06666564699289104, 0.05881506877793656,
                      -0.052579733342841106, 0.04737749579527779, -0.04260356632601652, 0.03749486812535247,
                      -0.031277189066996385, 0.023696731580048622, -0.015535152475414177,
                      0.008368931178450162, -0.0034958859739163094, 0.0010496035084968515,
                      -0.00019996189377901382, 1.806195461861215e-05);
  }
};

// An angle of quarters * pi / 2 + rest. Only the count's two lowest bits matter.
template <class Real, class Bits>
struct Quarters {
  Bits quarters;
  Real rest;
};

// Payne and Hanek's reduction: the significand times a window on the binary digits of 2 / pi. Digits before
// the window add whole turns, and those after it too little to see. The digits follow one word of zeros.
// Adding x - x turns an infinite angle into NaN.
GCAC_OUT_OF_LINE Quarters<f32, u32> huge_in_quarters(f32 magnitude) {
  const u32 start = (reinterpret<u32>(magnitude) >> 23) - 120, shift = start % 32;
  const u64 significand = (reinterpret<u32>(magnitude) & 0x7FFFFF) | 0x800000;
  static constexpr u32 digits[] = {0x00000000, 0xA2F9836E, 0x4E441529, 0xFC2757D1,
                                   0xF534DDC0, 0xDB629599, 0x3C439041, 0xFE5163AB};
  const u32* const first = digits + start / 32;
  const auto window = [=](int word) -> u32 {
    return first[word] << shift | first[word + 1] >> 1 >> (31 - shift);
  };
  const u64 lower = significand * window(1) + (significand * window(2) >> 32);
  const u32 upper = u32(significand) * window(0) + u32(lower >> 32);
  const u32 quarters = (upper + (1u << 29)) >> 30;
  const f64 fraction = fused(f64(i32(u32(lower) >> 1)), 0x1p-31, f64(i32(upper - (quarters << 30))));
  return {quarters, f32(fraction * (Precision<f64>::half_pi * 0x1p-30)) + (magnitude - magnitude)};  // NOLINT
}

GCAC_OUT_OF_LINE Quarters<f64, u64> huge_in_quarters(f64 magnitude) {
  static constexpr u64 digits[] = {
      0x0000000000000000, 0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041, 0xFE5163ABDEBBC561,
      0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484, 0xE99C7026B45F7E41,
      0x3991D639835339F4, 0x9C845F8BBDF9283B, 0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7,
      0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB};
  const u32 start = u32(reinterpret<u64>(magnitude) >> 52) - 1013, shift = start % 64;
  const u64 significand = reinterpret<u64>(magnitude) << 12 >> 12 | u64(1) << 52;
  const u64* const first = digits + start / 64;
  const auto window = [=](int word) { return first[word] << shift | first[word + 1] >> 1 >> (63 - shift); };
  const u64 middle = significand * window(1), lower = middle + multiply_high(significand, window(2));
  const u64 upper = significand * window(0) + multiply_high(significand, window(1)) + (lower < middle);
  const u64 quarters = (upper + (u64(1) << 61)) >> 62;
  const i64 whole = i64(upper - (quarters << 62));
  const f64 high = f64(whole), low = fused(f64(lower), 0x1p-64, f64(whole - i64(high)));
  const f64 rest = fused(high, Precision<f64>::half_pi,
                         fused(high, Precision<f64>::half_pi_low, low * Precision<f64>::half_pi)) *
                   0x1p-62;
  return {quarters, rest + (magnitude - magnitude)};  // NOLINT
}

// Real and Bits are a Number and its bits, or vectors of them.
template <class Number, class Real = Number, class Bits = typename Precision<Number>::Bits>
struct Functions : Precision<Number> {
  using P = Precision<Number>;
  using Word = typename P::Bits;
  using Angle = Quarters<Real, Bits>;
  static constexpr int sign_position = 8 * sizeof(Number) - 1;
  static constexpr Word one_bits = Word(P::bias) << P::fraction_bits;
  static constexpr Word fraction_mask = (Word(1) << P::fraction_bits) - 1;
  // Adding this rounds a small number to an integer, and leaves that integer in the sum's low bits.
  static constexpr Number rounder = Number(Word(3) << (P::fraction_bits - 1));

  static GCAC_INLINE Real all(Number x) { return x - Real(); }
  static GCAC_INLINE Bits bits(Real x) { return reinterpret<Bits>(x); }
  static GCAC_INLINE Real real(Bits x) { return reinterpret<Real>(x); }
  static GCAC_INLINE Real infinity() { return real(Bits() + (Word(2 * P::bias + 1) << P::fraction_bits)); }
  static GCAC_INLINE Real not_a_number() {
    return real(Bits() + (Word(4 * P::bias + 3) << (P::fraction_bits - 1)));
  }
  static GCAC_INLINE Bits sign_of(Real x) { return bits(x) >> sign_position << sign_position; }
  static GCAC_INLINE Real flipped(Real x, Bits sign) { return real(bits(x) ^ sign); }

  // A number held as an unrounded sum, for about twice the precision.
  struct Wide {
    Real high, low;
  };

  static GCAC_INLINE Wide exact_sum(Real larger, Real smaller) {
    const Real high = larger + smaller;
    return {high, smaller - (high - larger)};
  }
  static GCAC_INLINE Wide exact_product(Real a, Real b) { return {a * b, fused(a, b, -(a * b))}; }

  // x = doublings * log(2) + rest.high + rest.low. A negative count wraps.
  struct Doublings {
    Bits doublings;
    Wide rest;
  };

  static GCAC_INLINE Doublings in_doublings(Real x) {
    const Real held = minimum(maximum(x, all(-P::exp_limit)), all(P::exp_limit));  // NaN passes.
    const Real shifted = fused(held, P::log2e, rounder), k = shifted - rounder;
    return {bits(shifted) - bits(all(rounder)), {fused(k, -P::ln2, held), k * -P::ln2_low}};
  }

  // Two factors reach the subnormals and infinity, and only the second rounds.
  static GCAC_INLINE Real doubled(Real x, Bits doublings) {
    const Bits both = doublings + 2 * P::bias, first = both >> 1;
    return x * real(first << P::fraction_bits) * real((both - first) << P::fraction_bits);
  }

  static GCAC_INLINE Real exp(Real x) {
    const Doublings split = in_doublings(x);
    const Real r = split.rest.high + split.rest.low;
    return doubled(fused(fused(P::exp_series(r), r, all(1)), r, all(1)), split.doublings);
  }

  // Through exp(2x) - 1, which keeps its precision near zero. Past 20 the answer is 1.
  static GCAC_INLINE Real tanh(Real x) {
    const Doublings split = in_doublings(2 * minimum(absolute(x), all(20)));
    const Real r = split.rest.high + split.rest.low;
    const Real scale = real(one_bits + (split.doublings << P::fraction_bits));
    const Real growth = fused(fused(P::exp_series(r), r * r, r), scale, scale - 1);
    return flipped(growth / (growth + 2), sign_of(x));
  }

  // x = 2^exponent * (1 + f), with 1 + f between the square roots of 1/2 and 2.
  struct Octave {
    Real exponent, f;
  };

  static GCAC_INLINE Octave in_octaves(Real x) { return in_octaves(x, x < P::least_normal); }
  static GCAC_INLINE Octave in_octaves(Real x, auto subnormal) {
    const Bits lowest = bits(all(Number(0.7071067811865476)));
    const Bits shifted =
        bits(x * (subnormal ? all(Number(fraction_mask + 1)) : all(1))) + (one_bits - lowest);
    const Real offset = subnormal ? all(rounder + (P::bias + P::fraction_bits)) : all(rounder + P::bias);
    return {real(bits(all(rounder)) + (shifted >> P::fraction_bits)) - offset,
            real((shifted & fraction_mask) + lowest) - 1};
  }

  static GCAC_INLINE Real with_log_edges(Real x, Real usual) {
    const Real above_zero = x < infinity() ? usual : x;
    const Real otherwise = x == 0 ? -infinity() : not_a_number();
    return x > 0 ? above_zero : otherwise;
  }

  static GCAC_INLINE Real log_of(Octave x) {
    return fused(x.exponent, P::ln2, x.f + fused(x.exponent, P::ln2_low, P::log_tail(x.f)));
  }
  static GCAC_INLINE Real log(Real x) { return with_log_edges(x, log_of(in_octaves(x))); }

  static GCAC_INLINE Real log2(Real x) {
    const auto [exponent, f] = in_octaves(x);
    return with_log_edges(x,
                          exponent + fused(f, P::log2e, fused(P::log_tail(f), P::log2e, f * P::log2e_low)));
  }

  // log(1 + f) = 2s + 2s^3 / 3 + ..., with s = f / (2 + f). The first two terms are kept wide.
  static GCAC_INLINE Wide wide_log(Real x) {
    const Real two_thirds = all(Number(2.0 / 3));
    const auto [exponent, f] = in_octaves(x);
    const Real reciprocal = 1 / (2 + f), s = f * reciprocal;
    const Real s_low = fused(-s, f, fused(all(-2), s, f)) * reciprocal;
    const Wide square = exact_product(s, s), cube = exact_product(square.high, s);
    const Wide second = exact_product(cube.high, two_thirds);
    Real low = fused(fused(square.low, s, cube.low), two_thirds, second.low);
    low = fused(fused(square.high, square.high, square.high) + 1, 2 * s_low, low);
    low = fused(cube.high, fused(square.high, P::atanh_series(square.high), P::two_thirds_low), low);
    const Wide series = exact_sum(2 * s, second.high), octaves = exact_product(exponent, all(P::ln2));
    const Wide total = exact_sum(octaves.high, series.high);
    return exact_sum(total.high, (fused(exponent, P::ln2_low, octaves.low) + total.low + series.low) + low);
  }

  // Only the last addition errs by much, so a result that can be exact is exact.
  static GCAC_INLINE Real wide_exp(Wide x) {
    const Doublings split = in_doublings(x.high);
    const Real low = split.rest.low + (absolute(x.high) < P::exp_limit ? x.low : all(0));
    const Wide r = exact_sum(split.rest.high, low), linear = exact_sum(all(1), r.high);
    const Real rest = fused(P::exp_series(r.high), r.high * r.high, fused(r.low, linear.high, linear.low));
    return doubled(linear.high + rest, split.doublings);
  }

  static GCAC_INLINE Real pow(Real x, Real y) {
    const Real base = absolute(x);
    const Wide logarithm = wide_log(base), product = exact_product(with_log_edges(base, logarithm.high), y);
    const Real grown = wide_exp({product.high, fused(logarithm.low, y, product.low)});
    const auto whole = round_even(y) == y, even = round_even(y / 2) == y / 2;
    const Real magnitude = base == 1 && whole ? all(1) : grown;
    const Real usual = flipped(magnitude, whole && !even ? sign_of(x) : Bits());
    const Real checked = x < 0 && base < infinity() && !whole ? not_a_number() : usual;
    return x == 1 || y == 0 ? all(1) : checked;
  }

  static GCAC_INLINE Angle in_quarters(Real magnitude) {
    const Real shifted = fused(magnitude, Number(0.6366197723675814), rounder), k = shifted - rounder;
    Angle angle = {bits(shifted),
                   fused(k, -P::half_pi_lowest, fused(k, -P::half_pi_low, fused(k, -P::half_pi, magnitude)))};
    if (any_lane(magnitude > P::huge_angle)) angle = with_huge_angles(angle, magnitude);
    return angle;
  }

  static GCAC_INLINE Angle with_huge_angles(Angle angle, Real magnitude) {
    if constexpr (sizeof(Real) == sizeof(Number)) {
      return huge_in_quarters(magnitude);
    } else {
      GCAC_ROLLED
      for (int lane = 0; lane < int(sizeof(Real) / sizeof(Number)); ++lane)
        if (magnitude[lane] > P::huge_angle) {
          const auto one = huge_in_quarters(magnitude[lane]);
          angle.quarters[lane] = one.quarters;
          angle.rest[lane] = one.rest;
        }
      return angle;
    }
  }

  static GCAC_INLINE Real small_sin(Real r) { return fused(P::sin_series(r * r), r * r * r, r); }
  static GCAC_INLINE Real small_cos(Real r) {
    return fused(fused(P::cos_series(r * r), r * r, all(-0.5)), r * r, all(1));
  }
  static GCAC_INLINE Real sin_of(Bits quarters, Real rest) {
    const Real even = small_sin(rest), odd = small_cos(rest);
    return flipped((quarters & 1) != 0 ? odd : even, quarters >> 1 << sign_position);
  }

  static GCAC_INLINE Real sin(Real x) {
    const auto [quarters, rest] = in_quarters(absolute(x));
    return flipped(sin_of(quarters, rest), sign_of(x));
  }

  static GCAC_INLINE Real cos(Real x) {
    const auto [quarters, rest] = in_quarters(absolute(x));
    return sin_of(quarters + 1, rest);
  }

  static GCAC_INLINE Real tan(Real x) {
    const auto [quarters, rest] = in_quarters(absolute(x));
    const Real rise = small_sin(rest), run = small_cos(rest);
    return flipped(((quarters & 1) != 0 ? -run : rise) / ((quarters & 1) != 0 ? rise : run), sign_of(x));
  }

  // The angle from the nearest axis, added to that axis or taken from it.
  static GCAC_INLINE Real atan2(Real y, Real x) {
    const Real rise = absolute(y), run = absolute(x);
    const auto steep = rise > run, leftward = sign_of(x) != 0;
    const Real t = (steep ? run : rise) / (steep ? rise : run);
    const Real usual = fused(P::atan_series(t * t), t * t * t, t);
    const Real diagonal = run == 0 ? all(0) : all(P::half_pi / 2);  // Covers 0 / 0 and infinity / infinity.
    const Real off_axis = rise == run ? diagonal : usual;
    const Real level = leftward ? all(2) : all(0), axis = steep ? all(1) : level;
    const Real turn = flipped(off_axis, sign_of(x) ^ (steep ? sign_of(all(-1)) : Bits()));
    return flipped(fused(axis, P::half_pi, fused(axis, P::half_pi_low, turn)), sign_of(y));
  }

  // Box and Muller's method, for f32. `word` gives the radius, and `turn` the angle, in 2^-32 of a turn.
  // `within` is the turn's low 30 bits as a signed number, times 4.
  static GCAC_INLINE Real normal(Real word, Bits turn, Real within) {
    const Real square = -2 * log_of(in_octaves(fused(word, 0x1p-32f, 0x1p-33f), false));
    const Real radius = square == 0 ? square : moderate_square_root(square);
    return radius * sin_of(((turn + (1u << 29)) >> 30) + 1, within * (P::half_pi * 0x1p-32f));
  }
};

using Single = Functions<f32>;
using Double = Functions<f64>;

}  // namespace elementary

GCAC_INLINE f32 exponential(f32 x) { return elementary::Single::exp(x); }
GCAC_INLINE f64 exponential(f64 x) { return elementary::Double::exp(x); }
GCAC_INLINE f32 logarithm(f32 x) { return elementary::Single::log(x); }
GCAC_INLINE f64 logarithm(f64 x) { return elementary::Double::log(x); }
GCAC_INLINE f32 logarithm2(f32 x) { return elementary::Single::log2(x); }
GCAC_INLINE f64 logarithm2(f64 x) { return elementary::Double::log2(x); }
GCAC_INLINE f32 power(f32 x, f32 y) { return elementary::Single::pow(x, y); }
GCAC_INLINE f64 power(f64 x, f64 y) { return elementary::Double::pow(x, y); }
GCAC_INLINE f32 sine(f32 x) { return elementary::Single::sin(x); }
GCAC_INLINE f64 sine(f64 x) { return elementary::Double::sin(x); }
GCAC_INLINE f32 cosine(f32 x) { return elementary::Single::cos(x); }
GCAC_INLINE f64 cosine(f64 x) { return elementary::Double::cos(x); }
GCAC_INLINE f32 tangent(f32 x) { return elementary::Single::tan(x); }
GCAC_INLINE f64 tangent(f64 x) { return elementary::Double::tan(x); }
GCAC_INLINE f32 hyperbolic_tangent(f32 x) { return elementary::Single::tanh(x); }
GCAC_INLINE f64 hyperbolic_tangent(f64 x) { return elementary::Double::tanh(x); }
GCAC_INLINE f32 arc_tangent2(f32 y, f32 x) { return elementary::Single::atan2(y, x); }
GCAC_INLINE f64 arc_tangent2(f64 y, f64 x) { return elementary::Double::atan2(y, x); }

GCAC_INLINE f32 words_to_normal(i64 words) {
  const u32 turn = u32(u64(words) >> 32);
  return elementary::Single::normal(f32(u32(words)), turn, f32(i32(turn << 2)));
}

}  // namespace gcac::prelude
