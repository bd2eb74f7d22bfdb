#include <algorithm>
#include <bit>

#include "compiler/passes/passes.hpp"
#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {
namespace {

// Bit planes compute a term of x once for a whole strip and a term of the row once for 32 cells.
bool is_separate(const Facts& facts) {
  return !facts.depends_on_cells() && ((facts.depends & OnX) == 0 || (facts.depends & ~OnX) == 0);
}

class Remainders {
 public:
  Remainders(Simplifier& out, std::int64_t modulus) : out_(out), modulus_(modulus) {}

  // A narrower value with the same remainder, where one can be found.
  Value congruent(Value value, int depth = 0) {
    const Instruction instruction = out_[value];
    const Facts facts = out_.of(value);
    if (is_separate(facts)) return reduced(value);
    // Wrapping at 2^64 keeps remainders by powers of two only.
    const bool by_bits = std::has_single_bit(std::uint64_t(modulus_));
    if (is_narrow(facts) || depth > 8 || (!by_bits && facts.range.is_full())) return value;
    switch (instruction.op) {
      case Op::Add:
      case Op::Subtract: return congruent_sum(value, depth);
      case Op::And:
      case Op::Or:
      case Op::Xor:
        if (!by_bits) return value;
        [[fallthrough]];
      case Op::Multiply: {
        const Value a = congruent(instruction.operands[0], depth + 1),
                    b = congruent(instruction.operands[1], depth + 1);
        return is_narrow(out_.of(a)) && is_narrow(out_.of(b)) ? out_.add(instruction.op, {a, b}) : value;
      }
      default: return value;
    }
  }

 private:
  Value reduced(Value value) { return out_.add(Op::Modulo, {value, out_.integer(modulus_)}); }

  Value congruent_sum(Value value, int depth) {
    const Sum sum = terms_of(out_.code(), value);
    Sum columns, rows{{}, sum.constant}, rest;
    for (const auto& [term, negated] : sum.terms) {
      const Value smaller = congruent(term, depth + 1);
      if (!is_narrow(out_.of(smaller))) return value;
      const Facts& facts = out_.of(term);
      (!is_separate(facts)          ? rest
       : (facts.depends & OnX) != 0 ? columns
                                    : rows)
          .terms.push_back({smaller, negated});
    }
    rows.constant %= modulus_;
    rest.terms.push_back({reduced(out_.total(columns))});
    rest.terms.push_back({reduced(out_.total(rows))});
    return out_.total(rest);
  }

  Simplifier& out_;
  std::int64_t modulus_;
};

// The modulus beyond which an instruction ignores its first operand, or 0.
std::int64_t modulus_of(const Simplifier& out, const Instruction& instruction) {
  if (instruction.op == Op::WrapSigned) return instruction.immediate < 16 ? 1 << instruction.immediate : 0;
  if (instruction.op != Op::Modulo && (instruction.op != Op::And || instruction.type != Type::Int)) return 0;
  const std::int64_t constant = out.constant_value(instruction.operands[1]).value_or(0);
  if (constant < 1 || constant >= 1 << 15) return 0;
  return instruction.op == Op::Modulo ? constant : Range{0, constant}.rounded_up().high + 1;
}

}  // namespace

Body narrow_comparisons(const Context& context, const Body& body) {
  return rewrite(context, body, [](Simplifier& out, Instruction instruction) {
    for (int side = 0; side < 2 && is_comparison(instruction.op); ++side) {
      Value& wide = instruction.operands[side];
      const Facts other = out.of(instruction.operands[1 - side]);
      // The bounds may take two more bits.
      if (is_narrow(out.of(wide)) || !other.depends_on_cells() || other.range.bits() > 14) continue;
      wide = out.add(Op::Max, {wide, out.integer(other.range.low - 1)});
      wide = out.add(Op::Min, {wide, out.integer(other.range.high + 1)});
    }
    return out.add(std::move(instruction));
  });
}

Body separate_positions(const Context& context, const Body& body) {
  return rewrite(context, body, [](Simplifier& out, Instruction instruction) {
    const std::int64_t modulus = modulus_of(out, instruction);
    if (modulus != 0 && !is_separate(out.of(instruction.operands[0])))
      instruction.operands[0] = Remainders(out, modulus).congruent(instruction.operands[0]);
    return out.add(std::move(instruction));
  });
}

}  // namespace gcac::passes
