// Small means are drawn by inversion, and others by Hörmann's transformed rejection (1993), whose time does
// not grow with the mean.

#include <cmath>

#include "compiler/sema/formulas.hpp"

namespace gcac::sema {
namespace {

constexpr double least_mean_to_reject = 10;
// Either loop ends sooner with a probability of more than 1 - 2^-64.
constexpr std::int64_t most_trips = 80;

// In [0, 1), with 53 bits.
Term uniform_of(const Term& stream) {
  return ((stream.apply(Op::DrawWords) >> 11) & (0x1p53 - 1)).as(Type::F64) * 0x1p-53;
}

Term log_of(const Term& x) { return x.apply(Op::Log); }

// Stirling's series is accurate from 9 on, so a small k is moved up by 8.
Term log_factorial(const Term& k) {
  constexpr double series[] = {1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680};
  constexpr double half_log_two_pi = 0.9189385332046728;
  Term rising = k + 1;
  for (int n = 2; n <= 8; ++n) rising = rising * (k + n);
  const Term z = k + 9, inverse = 1 / z;
  return (z - 0.5) * log_of(z) - z + half_log_two_pi + inverse * polynomial(inverse * inverse, series) -
         log_of(rising);
}

// `body` says whether the trip is the last.
void repeat(const Context& at, const std::function<Term(const Term& trip)>& body) {
  exit_if(at, body({at, at.emit(Op::Loop, {at.integer(0), at.integer(most_trips - 1)})}).value());
  at.emit(Op::End);
}

// `ratio` gives the probability of k + 1 over that of k.
void invert(const Context& at, const Term& stream, const Term& of_zero,
            const std::function<Term(const Term&)>& ratio, const TermVariable& result) {
  const TermVariable left(at, "left", uniform_of(stream)), mass(at, "mass", of_zero);
  repeat(at, [&](const Term& trip) {
    const Term k = trip.as(Type::F64), here = *mass, rest = *left - here;
    result.set(k);
    left.set(rest);
    mass.set(here * ratio(k));
    return rest < 0;
  });
}

// The curve that lies above a distribution.
struct Hat {
  Term a, b, centre, height;
  Term sure;  // A second number up to this is accepted without the test.
};

// `log_mass` must be minus infinity beyond the distribution's ends.
void reject(const Context& at, const Term& stream, const Hat& hat,
            const std::function<Term(const Term&)>& log_mass, const TermVariable& result) {
  const TermVariable accepted(at, "accepted", {at, at.code().boolean(false)});
  repeat(at, [&](const Term& trip) {
    const Term u = uniform_of(stream.apply(Op::Substream, trip * 2)) - 0.5;
    const Term v = 1 - uniform_of(stream.apply(Op::Substream, trip * 2 + 1));
    const Term edge = 0.5 - u.apply(Op::Abs);
    const Term k = ((2 * hat.a / edge + hat.b) * u + hat.centre).apply(Op::Floor);
    result.set(k);
    accepted.set((edge >= 0.07) & (v <= hat.sure));
    (!*accepted).then([&] {
      accepted.set(log_of(v * hat.height / (hat.a / (edge * edge) + hat.b)) <= log_mass(k));
    });
    return *accepted;
  });
}

}  // namespace

Term draw_weighted(const Context& at, Value stream, const Memory& weights) {
  const Term zero(at, at.code().constant(Type::F64, 0));
  const TermVariable sum(at, "sum", zero), chosen(at, "chosen", {at, at.integer(0)});
  const auto for_each_weight = [&](const std::function<void(const Term& index, const Term& weight)>& body) {
    for_each_element(at, weights.type, [&](Value index) {
      const Term weight = Term(at, read_scalar(at, element_of(at, weights, index))).as(Type::F64);
      const Term counted = (weight > 0).select(weight, 0);
      body({at, index}, counted);
      sum.set(*sum + counted);
    });
  };
  for_each_weight([](const Term& /*index*/, const Term& /*weight*/) {});
  const Term mark = uniform_of({at, stream}) * *sum;
  sum.set(zero);
  for_each_weight([&](const Term& index, const Term& weight) {
    chosen.set(((weight > 0) & (*sum <= mark)).select(index, *chosen));
  });
  return *chosen;
}

Term draw_poisson(const Context& at, Value stream, const Term& mean) {
  const TermVariable result(at, "events", mean.constant(0));
  ((mean > 0) & (mean < least_mean_to_reject)).then([&] {
    invert(
        at, {at, stream}, (-mean).apply(Op::Exp), [&](const Term& k) { return mean / (k + 1); }, result);
  });
  (mean >= least_mean_to_reject).then([&] {
    const Term finite = mean.apply(Op::Min, 0x1p62), b = 0.931 + 2.53 * finite.apply(Op::Sqrt);
    const Hat hat = {0.02483 * b - 0.059, b, finite + 0.43, 1.1239 + 1.1328 / (b - 3.4),
                     0.9277 - 3.6224 / (b - 2)};
    reject(
        at, {at, stream}, hat,
        [&](const Term& k) {
          return (k >= 0).select(k * log_of(finite) - finite - log_factorial(k), -HUGE_VAL);
        },
        result);
  });
  return (*result).as(Type::Int).apply(Op::Max, 0);
}

Term draw_binomial(const Context& at, Value stream, const Term& trials, const Term& probability) {
  // It counts the rarer outcome.
  const Term counts_failures = probability > 0.5, p = counts_failures.select(1 - probability, probability);
  const Term count = trials.apply(Op::Max, 0), n = count.as(Type::F64), mean = n * p, q = 1 - p, odds = p / q;
  const TermVariable result(at, "successes", n.constant(0));
  ((mean > 0) & (mean < least_mean_to_reject)).then([&] {
    // The second factor makes up for the rounding of 1 - p.
    const Term of_zero = q.apply(Op::Pow, n) * (n * ((1 - q) - p) / q).apply(Op::Exp);
    invert(
        at, {at, stream}, of_zero, [&](const Term& k) { return odds * (n - k) / (k + 1); }, result);
  });
  (mean >= least_mean_to_reject).then([&] {
    const Term spread = (mean * q).apply(Op::Sqrt), b = 1.15 + 2.53 * spread,
               mode = ((n + 1) * p).apply(Op::Floor);
    const Hat hat = {0.0248 * b + 0.01 * p - 0.0873, b, mean + 0.5, (2.83 + 5.1 / b) * spread,
                     0.92 - 4.2 / b};
    const auto over_mode = [&](const Term& k) {
      const Term ways =
          log_factorial(mode) + log_factorial(n - mode) - log_factorial(k) - log_factorial(n - k);
      return ((k >= 0) & (k <= n)).select(ways + (k - mode) * log_of(odds), -HUGE_VAL);
    };
    reject(at, {at, stream}, hat, over_mode, result);
  });
  const Term rarer = (*result).as(Type::Int).apply(Op::Max, 0).apply(Op::Min, count);
  return counts_failures.select(count - rarer, rarer);
}

}  // namespace gcac::sema
