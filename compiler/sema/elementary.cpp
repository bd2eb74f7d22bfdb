#include <cmath>
#include <numbers>

#include "compiler/sema/formulas.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::sema {
namespace {

// Interpolants at Chebyshev's nodes. Below 1, of erf(x) / x - 1 in x^2.
constexpr double erf_near_f32[] = {0.12837916584835093,   -0.37612626666720334, 0.11283594715160218,
                                   -0.026854212010626412, 0.005189087423433974, -0.000801686428716587,
                                   7.875875062685488e-05};
constexpr double erf_near_f64[] = {0.1283791670955126,      -0.3761263890318375,     0.11283791670954879,
                                   -0.026866170645076792,   0.0052239776248180145,   -0.000854832698083379,
                                   0.0001205533111164271,   -1.4925595266831182e-05, 1.6461000484121368e-06,
                                   -1.6350312701054695e-07, 1.4659775274047436e-08,  -1.1372848856791674e-09,
                                   5.957176147748911e-11};
// From 1 to 4, or to 6, of (1 - erf(x)) * exp(x^2) in (x - 3) / (x + 3). Beyond that erf rounds to 1.
constexpr double erf_far_f32[] = {0.17900114450585103, -0.32623367423291655, 0.24560599224302346,
                                  -0.15009834297159,   0.07160350390773605,  -0.02507963778089453,
                                  0.002742749070858971};
constexpr double erf_far_f64[] = {
    0.17900115118138996,    -0.3262335600430372,    0.24560380171233487,    -0.15011593650077898,
    0.07166583719747308,    -0.024392499318915004,  0.004269136356961225,   0.0007077464666941425,
    -0.0005970624964924544, 4.525434558991009e-05,  6.406279226046039e-05,  -1.2845780030775907e-05,
    -8.00978093907608e-06,  2.0135111426447427e-06, 1.2755818949624478e-06, 3.381355142042904e-09};

bool is_single(const Term& x) { return x.type() == Type::F32; }

Term with_sign_of(const Term& x, const Term& magnitude) { return (x < 0).select(-magnitude, magnitude); }

Term other_side(const Term& x) { return (-x).apply(Op::Fma, x, 1).apply(Op::Sqrt); }

// (e^size + sign * e^-size) / 2
Term half_sum_of_exponentials(const Term& size, double sign) {
  // The result is still finite a little beyond where e^size is.
  const Term is_huge = size > (is_single(size) ? 88 : 709);
  const Term power = is_huge.select(size * 0.5, size).apply(Op::Exp), half = power * 0.5;
  return is_huge.select(half * power, half + sign * 0.5 / power);
}

// As their literals are.
const Memory& powers_of_ten(const Context& at, Type type, int lowest, int highest) {
  std::map<Type, Memory>& known = at.compilation->powers_of_ten;
  if (known.contains(type)) return known[type];
  std::vector<Bits> powers;
  for (int n = lowest; n <= highest; ++n)
    powers.push_back(bits_of(type, parse_real(formatted("1e{}", n)).value_or(NAN)));
  return known[type] =
             new_constant(at, "powers_of_ten", {Scalar::of(type), {std::ssize(powers)}}, powers, {});
}

}  // namespace

Term arc_sine(const Context& /*at*/, const std::vector<Term>& arguments) {
  return arguments[0].apply(Op::Atan2, other_side(arguments[0]));
}

Term arc_cosine(const Context& /*at*/, const std::vector<Term>& arguments) {
  return other_side(arguments[0]).apply(Op::Atan2, arguments[0]);
}

Term arc_tangent(const Context& /*at*/, const std::vector<Term>& arguments) {
  return arguments[0].apply(Op::Atan2, 1);
}

Term hypotenuse(const Context& /*at*/, const std::vector<Term>& arguments) {
  const Term a = arguments[0].apply(Op::Abs), b = arguments[1].apply(Op::Abs), larger = a.apply(Op::Max, b);
  // A power of two brings the squares into range.
  const double edge = is_single(a) ? 0x1p50 : 0x1p450, shift = is_single(a) ? 0x1p90 : 0x1p600;
  const auto factor = [&](double if_large) {
    return (larger > edge).select(if_large, (larger < 1 / edge).select(1 / if_large, a.constant(1)));
  };
  const Term scale = factor(1 / shift), x = a * scale, y = b * scale;
  const Term length = x.apply(Op::Fma, x, y * y).apply(Op::Sqrt) * factor(shift);
  return (a.apply(Op::Equal, HUGE_VAL) | b.apply(Op::Equal, HUGE_VAL)).select(HUGE_VAL, length);
}

Term hyperbolic_sine(const Context& /*at*/, const std::vector<Term>& arguments) {
  const Term& x = arguments[0];
  // Near 0 the exponentials cancel, so Taylor's series takes over.
  std::vector<double> series = {1};
  for (int n = 3; n <= (is_single(x) ? 11 : 19); n += 2) series.push_back(series.back() / (n * (n - 1)));
  const Term size = x.apply(Op::Abs);
  return (size < 1).select(x * polynomial(x * x, series),
                           with_sign_of(x, half_sum_of_exponentials(size, -1)));
}

Term hyperbolic_cosine(const Context& /*at*/, const std::vector<Term>& arguments) {
  return half_sum_of_exponentials(arguments[0].apply(Op::Abs), 1);
}

// It is exact at powers of ten and never passes one, so that its floor counts digits.
Term logarithm10(const Context& at, const std::vector<Term>& arguments) {
  const Term& x = arguments[0];
  const int lowest = is_single(x) ? -37 : -307, highest = 1 - lowest;
  const Term rough = x.apply(Op::Log) * std::numbers::log10e;
  const Term nearest = rough.apply(Op::Round).as(Type::Int).apply(Op::Max, lowest).apply(Op::Min, highest);
  const Term power(at, read_scalar(at, element_of(at, powers_of_ten(at, x.type(), lowest, highest),
                                                  (nearest - lowest).value())));
  const Term whole = nearest.as(x.type());
  return x.apply(Op::Equal, power)
      .select(whole, (x < power).select(rough.apply(Op::Min, whole), rough.apply(Op::Max, whole)));
}

Term error_function(const Context& /*at*/, const std::vector<Term>& arguments) {
  using Coefficients = std::span<const double>;
  const Term& x = arguments[0];
  const bool single = is_single(x);
  const Term size = x.apply(Op::Abs).apply(Op::Min, single ? 4 : 6);
  const Term near =
      x.apply(Op::Fma, polynomial(x * x, single ? Coefficients(erf_near_f32) : erf_near_f64), x);
  const Term tail = polynomial((size - 3) / (size + 3), single ? Coefficients(erf_far_f32) : erf_far_f64);
  return (size < 1).select(near, with_sign_of(x, (-tail).apply(Op::Fma, (-size * size).apply(Op::Exp), 1)));
}

}  // namespace gcac::sema
