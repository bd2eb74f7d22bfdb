// Flattened, a rule that updates one colour of a checkerboard computes both. This finds the test of colour,
// and puts costly arithmetic back under it.

#include <algorithm>
#include <map>
#include <set>

#include "compiler/passes/passes.hpp"
#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {
namespace {

// In operations on reals: the least that pays for a branch, and what each value that crosses it takes.
constexpr double least_cost = 24, crossing_cost = 2;
constexpr std::size_t most_colours = 8;

// How an integer differs between the cells at an even x and at the next.
enum class Pattern : std::uint8_t {
  Same,
  OtherParity,  // Its lowest bit does.
  TwoValues,    // It takes the same two values all along the row.
  Alternating,  // Both.
  Unknown,
};

bool has_two_values(Pattern pattern) {
  return pattern == Pattern::TwoValues || pattern == Pattern::Alternating;
}

Pattern pattern_of(const Body& body, Value value, const std::vector<Pattern>& known) {
  const Instruction& one = body[value];
  if ((body.of(value).depends & (OnX | OnCells)) == 0) return Pattern::Same;
  if (one.op == Op::Coordinate) return Pattern::OtherParity;
  if (one.type != Type::Int || one.operands.size() != 2) return Pattern::Unknown;
  const Pattern a = known[one.operands[0].index], b = known[one.operands[1].index];
  if (std::min(a, b) != Pattern::Same) return Pattern::Unknown;
  const Instruction& right = body[one.operands[1]];
  const bool has_constant = right.op == Op::Constant;
  if (one.op == Op::Add || one.op == Op::Subtract || one.op == Op::Xor) return std::max(a, b);
  if (one.op == Op::Multiply && has_constant && (right.immediate & 1) != 0) return a;
  if (one.op == Op::Multiply && has_constant && has_two_values(a) && !body.of(value).range.is_full())
    return Pattern::TwoValues;
  return one.op == Op::And && has_constant && right.immediate == 1 &&
                 (a == Pattern::OtherParity || a == Pattern::Alternating)
             ? Pattern::Alternating
             : Pattern::Unknown;
}

// A condition, and how it comes out.
using Outcome = std::pair<Value, bool>;

// Those that are so in at most one of two such cells.
std::vector<Outcome> colours_of(const Body& body) {
  std::vector<Outcome> colours;
  std::vector<Pattern> patterns;
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    patterns.push_back(pattern_of(body, at, patterns));
    const Instruction& test = body[at];
    if (test.op != Op::Equal && test.op != Op::NotEqual) continue;
    const Value a = test.operands[0], b = test.operands[1];
    const auto [least, most] = std::minmax(patterns[a.index], patterns[b.index]);
    if (least != Pattern::Same || !has_two_values(most)) continue;
    colours.emplace_back(at, test.op == Op::Equal);
    if (body.of(a).range.joined(body.of(b).range).count() == 2)
      colours.emplace_back(at, test.op != Op::Equal);
  }
  colours.resize(std::min(colours.size(), most_colours));
  return colours;
}

// What a value is known to be in the cells of the other colour.
std::optional<Bits> value_outside(const Body& body, Value wanted, const Outcome& colour) {
  std::vector<std::optional<Bits>> known(wanted.index + 1);
  for (Value at{0}; at <= wanted; ++at.index) {
    const Instruction& one = body[at];
    const auto operand = [&](int n) { return known[one.operands[n].index]; };
    const Bits settling = one.op == Op::Or ? 1 : 0;
    if (at == colour.first)
      known[at.index] = !colour.second;
    else if (one.op == Op::Constant)
      known[at.index] = one.immediate;
    else if (one.op == Op::Select && (operand(0) || operand(1) == operand(2)))
      known[at.index] = operand(operand(0) == 0 ? 2 : 1);
    else if (one.type == Type::Bool && one.op == Op::Not && operand(0))
      known[at.index] = operand(0) == 0;
    else if (one.type == Type::Bool && (one.op == Op::And || one.op == Op::Or) &&
             (operand(0) == settling || operand(1) == settling))
      known[at.index] = settling;
  }
  return known.back();
}

// The instructions to move under a colour's test.
class Branch {
 public:
  Branch(const Body& body, const Outcome& outcome)
      : colour(outcome), is_inside(body.code.size()), is_after(body.code.size()), body_(body) {
    std::vector<bool> needed = needed_elsewhere();
    // A vector takes a threshold from an f32 as well, which leaves it twice the lanes.
    for (const Instruction& one : body.code.instructions)
      if (one.op == Op::Threshold && body[one.operands[0]].op == Op::Convert)
        needed[one.operands[0].index] = true;
    for (Value at{0}; at.index < body.code.size(); ++at.index) {
      const auto has_operand = [&](const std::vector<bool>& among) {
        return std::ranges::any_of(body[at].operands, [&](Value one) { return among[one.index]; });
      };
      // A vector keeps thresholds and the words of draws in a form of their own.
      const bool is_movable =
          is_arithmetic(body[at].op) && body.of(at).depends_on_cells() && !has_wide_integer(at);
      is_inside[at.index] = is_movable && !needed[at.index] && !has_operand(is_after);
      is_after[at.index] = !is_inside[at.index] &&
                           (has_operand(is_inside) || has_operand(is_after) || has_effect(body[at].op));
      for (const Value operand : body[at].operands)
        if (is_inside[at.index] != is_inside[operand.index] && !body.of(operand).is_uniform())
          crossings.insert(operand);
    }
  }

  double gain(const Cost& cost) const {
    double total = -crossing_cost * double(crossings.size());
    for (Value at{0}; at.index < body_.code.size(); ++at.index)
      if (is_inside[at.index] && is_real(body_[at].type)) total += cost(body_[at]);
    return total;
  }

  Outcome colour;
  std::vector<bool> is_inside, is_after;
  std::set<Value> crossings;

 private:
  bool has_wide_integer(Value value) const {
    const auto is_wide = [&](Value one) {
      return body_[one].type == Type::Int && !body_.of(one).range.fits_i32();
    };
    return is_wide(value) || std::ranges::any_of(body_[value].operands, is_wide);
  }

  // By the cells of the other colour, where some conditions are settled.
  std::vector<bool> needed_elsewhere() const {
    std::map<Value, bool> settled = {{colour.first, !colour.second}};
    std::map<Value, Value> deciders;  // The one operand that such a cell needs.
    for (Value at{colour.first.index + 1}; at.index < body_.code.size(); ++at.index) {
      const Instruction& one = body_[at];
      for (std::size_t n = 0; n < one.operands.size(); ++n) {
        const auto known = settled.find(one.operands[n]);
        if (known == settled.end()) continue;
        if (one.op == Op::Not) settled[at] = !known->second;
        if (one.op == Op::Select && n == 0) deciders[at] = one.operands[known->second ? 1 : 2];
        if (one.op == (known->second ? Op::Or : Op::And)) {
          settled[at] = known->second;
          deciders[at] = one.operands[n];
        }
      }
    }
    std::vector<bool> needed(body_.code.size());
    for (const Value result : body_.code.results) needed[result.index] = true;
    for (Value at{body_.code.size() - 1}; at.index >= 0; --at.index) {
      if (!needed[at.index] && !has_effect(body_[at].op) && body_[at].op != Op::Call) continue;
      needed[at.index] = true;
      for (const Value operand : body_[at].operands)
        if (!deciders.contains(at) || operand == deciders[at] || settled.contains(operand))
          needed[operand.index] = true;
    }
    return needed;
  }

  const Body& body_;
};

Body with_branch(Context& context, const Body& body, const Branch& branch) {
  std::map<Value, VariableId> results;
  for (const Value value : branch.crossings) {
    if (!branch.is_inside[value.index]) continue;
    const Range range = body.of(value).range;
    const bool is_narrow_integer = body[value].type == Type::Int && range.within(-0x40000000, 0x3FFFFFFF);
    results[value] = context.add_variable(
        {"of_colour", Variable::Kind::Local,
         is_narrow_integer ? ScalarType{ScalarType::Kind::Signed, 31} : ScalarType::of(body[value].type)});
    context.variables.back() = range;
  }
  Simplifier out(context, body.grid);
  std::vector<Value> moved(body.code.size());
  const auto copy = [&](bool inside, bool after) {
    for (std::int32_t at = 0; at < body.code.size(); ++at) {
      if (branch.is_inside[at] != inside || branch.is_after[at] != after) continue;
      Instruction instruction = body.code.instructions[at];
      for (Value& operand : instruction.operands) operand = moved[operand.index];
      out.set_line(instruction.line);
      moved[at] = out.add(std::move(instruction));
    }
  };
  copy(false, false);
  const Value first = out.integer(0), test = moved[branch.colour.first.index];
  // The other colour never uses these values, but what it computes from them must stay in its ranges.
  for (const auto& [value, variable] : results)
    out.add(Op::Set,
            {first, out.constant(body[value].type,
                                 std::clamp<Bits>(0, body.of(value).range.low, body.of(value).range.high))},
            variable.index);
  out.add(Op::If, {branch.colour.second ? test : out.add(Op::Not, {test})}, -1, every_other_cell);
  copy(true, false);
  for (const auto& [value, variable] : results) out.add(Op::Set, {first, moved[value.index]}, variable.index);
  out.add(Op::End);
  for (const auto& [value, variable] : results)
    moved[value.index] = out.add(Op::Get, {first}, variable.index);
  copy(false, true);
  return out.finish();
}

}  // namespace

bool is_zero_in_one_colour(const Body& body, Value value) {
  return std::ranges::any_of(colours_of(body),
                             [&](const Outcome& colour) { return value_outside(body, value, colour) == 0; });
}

Body skip_other_colour(Context& context, const Body& body, const Cost& cost) {
  const auto is_local = [&](const Instruction& one) {
    return one.op == Op::Set || one.op == Op::Loop ||
           (one.op == Op::Get && context.program[one.variable()].kind == Variable::Kind::Local);
  };
  if (!body.code.results.empty() || body.has(Op::If) || std::ranges::any_of(body.code.instructions, is_local))
    return body;
  std::optional<Branch> best;
  for (const Outcome& colour : colours_of(body))
    if (const Branch branch(body, colour); branch.gain(cost) > (best ? best->gain(cost) : least_cost))
      best.emplace(branch);
  return best ? with_branch(context, body, *best) : body;
}

}  // namespace gcac::passes
