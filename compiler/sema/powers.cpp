// `a ** b`

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

constexpr std::int64_t most_factors = 64;

Number multiplied_out(const Context& at, const Number& base, std::int64_t factors) {
  Value product = factors == 0 ? convert(at, {at.integer(1), int_type}, base.type) : base.value;
  for (std::int64_t done = 1; done < factors; ++done) product = at.emit(Op::Multiply, {product, base.value});
  return {product, base.type};
}

// Integers wrap, but `10 ** 20` is written for its value.
void refuse_overflow(const Context& at, const Expression& power, std::int64_t factors) {
  if (!is_constant(at, power[0])) return;
  const std::int64_t base = evaluate_integer(at, power[0]);
  for (std::int64_t product = 1; factors > 0; --factors)
    if (__builtin_mul_overflow(product, base, &product)) at.fail(Mistake::PowerRange, power.span, base);
}

Number raised(const Context& at, const Expression& power, Number base, const Number& exponent,
              bool is_single_base, bool is_single_exponent) {
  if (exponent.type.is_integer() && is_single_exponent && is_constant(at, power[1])) {
    const std::int64_t factors = evaluate_integer(at, power[1]);
    if (factors >= 0 && factors <= most_factors) {
      if (base.type.is_integer() && is_single_base) refuse_overflow(at, power, factors);
      return multiplied_out(at, base, factors);
    }
    if (factors < 0 && factors >= -most_factors) {
      if (!base.type.is_real()) base = {convert(at, base, untyped_real), untyped_real};
      return {
          at.emit(Op::Divide, {multiplied_out(at, base, 0).value, multiplied_out(at, base, -factors).value}),
          base.type};
    }
  }
  const Scalar type =
      common_type(at, common_type(at, untyped_real, base.type, power[0].span), exponent.type, power[1].span);
  return {at.emit(Op::Pow, {convert(at, base, type), convert(at, exponent, type)}), type};
}

}  // namespace

Operand lower_power(const Context& at, const Expression& power) {
  const Operand base = lower(at, power[0]), exponent = lower(at, power[1]);
  return elementwise(
      at, {base, exponent}, {power[0].span, power[1].span}, [&](const std::vector<Number>& numbers) {
        const Number left = as_arithmetic(at, numbers[0], power[0].span);
        return raised(at, power, left, as_arithmetic(at, numbers[1], power[1].span),
                      std::holds_alternative<Number>(base), std::holds_alternative<Number>(exponent));
      });
}

}  // namespace gcac::sema
