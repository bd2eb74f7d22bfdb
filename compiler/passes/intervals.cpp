#include "compiler/passes/intervals.hpp"

#include <algorithm>
#include <cmath>

namespace gcac::passes {
namespace {

// Both leave room for the functions' last bits.
constexpr Interval of_normal = {-6.8, 6.8}, of_sine = {-1.001, 1.001};

std::optional<Interval> hull(std::initializer_list<double> values) {
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return std::nullopt;
  return Interval{std::min(values), std::max(values)};
}

std::optional<Interval> converted(const Instruction& convert, const Facts& operand) {
  const auto end = [&](Type type, Bits bits) {
    return as_real(convert.type, evaluate(convert, type, bits, 0, 0));
  };
  if (const auto& real = operand.interval)
    return hull({end(Type::F64, bits_of(real->low)), end(Type::F64, bits_of(real->high))});
  if (operand.range.is_full()) return std::nullopt;
  return hull({end(Type::Int, operand.range.low), end(Type::Int, operand.range.high)});
}

// For an operation that is monotonic in each operand. Rounding is too, so the ends need no margin.
std::optional<Interval> at_corners(const Instruction& instruction, const Interval& a, const Interval& b) {
  const Type type = instruction.type;
  const auto at = [&](double first, double second) {
    return as_real(type, evaluate(instruction, type, bits_of(type, first), bits_of(type, second), 0));
  };
  return hull({at(a.low, b.low), at(a.low, b.high), at(a.high, b.low), at(a.high, b.high)});
}

}  // namespace

std::optional<Interval> interval_of(const Instruction& instruction, const std::vector<Facts>& known) {
  const Op op = instruction.op;
  const std::vector<Value>& operands = instruction.operands;
  if (!is_real(instruction.type)) return std::nullopt;
  if (op == Op::Constant) return hull({as_real(instruction.type, instruction.immediate)});
  if (!is_arithmetic(op)) return std::nullopt;
  if (op == Op::Convert) return converted(instruction, known[operands[0].index]);
  if (op == Op::WordsUniform) return Interval{0, 1 - 0x1p-24};
  if (op == Op::WordsNormal) return of_normal;
  const auto &a = known[operands[op == Op::Select ? 1 : 0].index].interval,
             &b = known[operands.back().index].interval;
  if (!a || !b) return std::nullopt;
  switch (op) {
    case Op::Select: return hull({a->low, a->high, b->low, b->high});
    case Op::Abs: return Interval{std::max({0.0, a->low, -a->high}), std::max(-a->low, a->high)};
    case Op::Sin:
    case Op::Cos:
    case Op::Tanh: return of_sine;
    case Op::Divide:
      if (b->low <= 0 && b->high >= 0) return std::nullopt;
      [[fallthrough]];
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply:
    case Op::Negate:
    case Op::Min:
    case Op::Max:
    case Op::Sqrt:
    case Op::Floor:
    case Op::Ceil:
    case Op::Round:
    case Op::RoundF16: return at_corners(instruction, *a, *b);
    default: return std::nullopt;
  }
}

}  // namespace gcac::passes
