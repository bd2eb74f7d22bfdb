// The functions that are formulas in others, against the C library's in long double.

#include <cmath>
#include <random>

#include "compiler/sema/analyze.hpp"
#include "runtime/core/machine.hpp"
#include "tests/support/catch.hpp"

namespace gcac::testing {
namespace {

template <class Real>
class Function {
 public:
  explicit Function(const std::string& call)
      : program_(sema::analyze(
                     {"t.rule",
                      formatted("program p; parameter a: f{0} = 0; parameter b: f{0} = 0; observe r = {1};",
                                8 * sizeof(Real), call)})
                     .program),
        machine_(program_, program_.observe) {
    state_.add_variables(program_);
  }

  Real operator()(Real a, Real b = 0) {
    state_.variables[0][0] = bits_of(a);
    state_.variables[1][0] = bits_of(b);
    machine_.run(state_);
    return Real(as_real(program_.observations[0].type, machine_.result(0)));
  }

 private:
  Program program_;
  Machine machine_;
  State state_;
};

struct Case {
  const char* call;
  long double (*exact)(long double, long double);
  double reach;  // Half of the arguments are even up to this, and the others are any bits.
  double bound;  // In units in the last place.
};

const Case cases[] = {
    {"asin(a)", [](long double a, long double /*b*/) { return asinl(a); }, 1, 3},
    {"acos(a)", [](long double a, long double /*b*/) { return acosl(a); }, 1, 3},
    {"atan(a)", [](long double a, long double /*b*/) { return atanl(a); }, 4, 2.5},
    {"hypot(a, b)", hypotl, 4, 1.5},
    {"sinh(a)", [](long double a, long double /*b*/) { return sinhl(a); }, 4, 3},
    {"sinh(a)", [](long double a, long double /*b*/) { return sinhl(a); }, 720, 3},
    {"cosh(a)", [](long double a, long double /*b*/) { return coshl(a); }, 4, 3},
    {"cosh(a)", [](long double a, long double /*b*/) { return coshl(a); }, 720, 3},
    {"log10(a)", [](long double a, long double /*b*/) { return log10l(a); }, 20, 3},
    {"erf(a)", [](long double a, long double /*b*/) { return erfl(a); }, 6, 1.5},
};

template <class Real>
double error_of(Real found, long double exact) {
  const auto rounded = Real(exact);
  if (std::isnan(rounded)) return std::isnan(found) ? 0 : HUGE_VAL;
  if (std::isinf(rounded) || exact == 0) return bits_of(found) == bits_of(rounded) ? 0 : HUGE_VAL;
  using Limits = std::numeric_limits<Real>;
  const long double unit = ldexpl(1, std::max(ilogbl(exact), Limits::min_exponent - 1) - Limits::digits + 1);
  return std::isnan(found) ? HUGE_VAL : double(fabsl(found - exact) / unit);
}

TEMPLATE_TEST_CASE("Each function is within its bound", "", float, double) {
  using Word = std::conditional_t<sizeof(TestType) == 4, std::uint32_t, std::uint64_t>;
  using Limits = std::numeric_limits<TestType>;
  const TestType specials[] = {0,
                               -TestType(0),
                               1,
                               -1,
                               Limits::infinity(),
                               -Limits::infinity(),
                               Limits::quiet_NaN(),
                               Limits::max(),
                               Limits::denorm_min()};
  for (const Case& one : cases) {
    Function<TestType> function(one.call);
    double worst = 0;
    const auto try_at = [&](TestType a, TestType b) {
      worst = std::max(worst, error_of(function(a, b), one.exact(a, b)));
    };
    for (const TestType a : specials)
      for (const TestType b : specials) try_at(a, b);
    std::mt19937_64 dice;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the verdict must not vary
    const auto even = [&] { return TestType((double(dice() >> 11) * 0x1p-52 - 1) * one.reach); };
    for (int n = 0; n < 100'000; ++n) {
      const TestType a = even(), any = std::bit_cast<TestType>(Word(dice()));
      try_at(a, even());
      try_at(any, any * a);
    }
    CAPTURE(one.call, one.reach);
    CHECK(worst <= one.bound);
  }
}

TEST_CASE("log10 is exact at powers of ten") {
  Function<double> wide("log10(a)");
  Function<float> narrow("log10(a)");
  for (int n = -307; n <= 308; ++n) {
    const double power = std::stod(formatted("1e{}", n));
    CHECK(wide(power) == n);
    if (n >= -37 && n <= 38) CHECK(narrow(float(power)) == float(n));
  }
}

}  // namespace
}  // namespace gcac::testing
