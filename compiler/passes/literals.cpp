#include "compiler/passes/literals.hpp"

#include <algorithm>

namespace gcac::passes {
namespace {

constexpr std::size_t most_literals = 8;
// How far below a value the tested one is sought.
constexpr int most_levels = 3;

// If they have nothing in common, no cell gets here, and any range will do.
Range limited(const Range& range, const Range& limit) {
  return {std::clamp(range.low, limit.low, limit.high), std::clamp(range.high, limit.low, limit.high)};
}

// Of one side of a comparison that has this outcome.
Range compared(Op op, bool holds, bool is_left, const Range& own, const Range& other) {
  if (!other.fits_i32()) return own;
  if (op == Op::Less || op == Op::LessEqual) {
    const int gap = (op == Op::Less) == holds;
    return limited(own, is_left == holds ? Range{.high = other.high - gap} : Range{.low = other.low + gap});
  }
  if ((op == Op::Equal) == holds) return limited(own, other);
  if (other.count() > 1 || own.count() == 1) return own;
  return {own.low + (own.low == other.low), own.high - (own.high == other.low)};
}

Range narrowed(const Code& code, const std::vector<Facts>& facts, Value value, const Literals& literals,
               int depth) {
  const Instruction& one = code[value];
  const auto operand = [&](int n) { return narrowed(code, facts, one.operands[n], literals, depth + 1); };
  Range range = facts[value.index].range;
  if (range.count() == 1) return range;
  if (depth < most_levels && one.op == Op::Select) range = limited(operand(1).joined(operand(2)), range);
  if (depth < most_levels && one.op == Op::Add)
    if (const Range a = operand(0), b = facts[one.operands[1].index].range; a.fits_i32() && b.fits_i32())
      range = limited({a.low + b.low, a.high + b.high}, range);
  for (const auto& [condition, holds] : literals)
    for (const int side : {0, 1})
      if (const Instruction& test = code[condition]; is_comparison(test.op) && test.operands[side] == value)
        range = compared(test.op, holds, side == 0, range, facts[test.operands[1 - side].index].range);
  return range;
}

}  // namespace

void add_literal(const Code& code, Literals& literals, Value value, bool holds) {
  const Instruction& test = code[value];
  if (literals.size() >= most_literals) return;
  if (test.op == Op::Not) return add_literal(code, literals, test.operands[0], !holds);
  if (test.op != (holds ? Op::And : Op::Or)) return void(literals.emplace(value, holds));
  for (const Value part : test.operands) add_literal(code, literals, part, holds);
}

Range range_where(const Code& code, const std::vector<Facts>& facts, Value value, const Literals& literals) {
  return narrowed(code, facts, value, literals, 0);
}

}  // namespace gcac::passes
