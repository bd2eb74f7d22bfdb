#include "compiler/strategy/exchanges.hpp"

#include "compiler/passes/simplifier.hpp"
#include "compiler/strategy/strategy.hpp"

namespace gcac::strategy {
namespace {

// The cells of a thread take this many registers, and their steps at most this many instructions.
constexpr std::int64_t exchange_registers = 64;
constexpr double most_exchange_instructions = 9000;

// The d of a link's x, which may be a choice between x + d and x - d.
Value distance_in(const passes::Body& body, Value position, int depth = 0) {
  const Instruction& instruction = body[position];
  if (body.of(position).is_uniform()) return position;
  for (std::size_t n = instruction.op == Op::Select; n < instruction.operands.size() && depth < 3; ++n)
    if (const Value found = distance_in(body, instruction.operands[n], depth + 1))
      return instruction.op != Op::Xor && body[found].op == Op::Negate ? body[found].operands[0] : found;
  return {};
}

// A rule as the lower of two partners sees it, or the upper. The distance is a power of two.
class Side {
 public:
  Side(const passes::Context& context, const passes::Body& body, Value distance, bool is_upper)
      : context_(context), body_(body), distance_(distance), is_upper_(is_upper), is_used_(body.code.size()) {
    for (Value at{body.code.size() - 1}; at.index >= 0; --at.index) {
      if (!is_used_[at.index] && !has_effect(body[at].op)) continue;
      if (const Value taken = chosen(at); taken != at)
        is_used_[taken.index] = true;
      else
        for (const Value operand : body[at].operands) is_used_[operand.index] = true;
    }
  }

  // Whether a load that matters on this side is of the partner.
  bool reads_partner(Value value) const {
    const std::vector<Value>& operands = body_[value].operands;
    if (body_[operands[0]].op != Op::Constant || !is_own(operands[2], 1) || !is_own(operands[3], 2))
      return false;
    Value x = operands[1];
    if (body_[x].op == Op::Bound && body_[x].grid() == body_.grid && body_[x].immediate == 0)
      x = body_[x].operands[0];
    return !is_used_[value.index] || is_partner(chosen(x));
  }

  // The value of a condition that tests x's bit d.
  std::optional<bool> outcome(Value value) const {
    const Instruction& test = body_[value];
    if (test.op != Op::Equal && test.op != Op::NotEqual) return std::nullopt;
    const Instruction &masked = body_[test.operands[0]], &other = body_[test.operands[1]];
    if (masked.op != Op::And || other.op != Op::Constant) return std::nullopt;
    if (other.immediate == 0 && joins_x(masked, distance_)) return is_upper_ == (test.op == Op::NotEqual);
    if (!is_one(masked.operands[1]) || !is_x_over_distance(body_[masked.operands[0]])) return std::nullopt;
    return (other.immediate == int(is_upper_)) == (test.op == Op::Equal);
  }

 private:
  bool is_own(Value value, int axis) const {
    if (context_.variables[context_.program[body_.grid].extents[axis].index].high == 1)
      return body_.of(value).range == passes::Range{0, 0};
    return body_[value].op == Op::Coordinate && body_[value].immediate == axis;
  }
  bool is_one(Value value) const { return body_.of(value).range == passes::Range{1, 1}; }
  bool joins_x(const Instruction& instruction, Value other) const {
    const Value a = instruction.operands[0], b = instruction.operands[1];
    return (is_own(a, 0) && b == other) || (is_own(b, 0) && a == other);
  }

  bool is_x_over_distance(const Instruction& quotient) const {
    const Instruction& power = body_[distance_];
    if ((quotient.op != Op::FloorDivide && quotient.op != Op::ShiftRight) || !is_own(quotient.operands[0], 0))
      return false;
    if (quotient.op == Op::FloorDivide) return quotient.operands[1] == distance_;
    return power.op == Op::ShiftLeft && is_one(power.operands[0]) &&
           power.operands[1] == quotient.operands[1];
  }

  Value chosen(Value value) const {
    if (body_[value].op != Op::Select) return value;
    const std::optional<bool> condition = outcome(body_[value].operands[0]);
    return condition ? body_[value].operands[*condition ? 1 : 2] : value;
  }

  bool is_partner(Value x) const {
    if (body_[x].op == Op::Xor) return joins_x(body_[x], distance_);
    const std::optional<passes::Sum> offset = passes::offset_from_own(body_.code, x, 0);
    if (!offset || offset->constant != 0 || offset->terms.size() != 1) return false;
    const auto [term, negated] = offset->terms[0];
    const Instruction& taken = body_[chosen(term)];
    if (taken.op == Op::Negate && taken.operands[0] == distance_) return negated != is_upper_;
    return chosen(term) == distance_ && negated == is_upper_;
  }

  const passes::Context& context_;
  const passes::Body& body_;
  Value distance_;
  bool is_upper_;
  std::vector<bool> is_used_;
};

void find_partners(const passes::Context& context, const passes::Body& body, ExchangeChain& chain) {
  const Value first = *chain.partner_loads.begin();
  const auto refuse = [&](Value load) {
    throw Refusal{body[load].line, "this link is not of the form x ^ d, with one d for all cells"};
  };
  chain.distance = distance_in(body, body[first].operands[1]);
  if (!chain.distance) refuse(first);
  const Side lower(context, body, chain.distance, false), upper(context, body, chain.distance, true);
  for (const Value load : chain.partner_loads)
    if (!lower.reads_partner(load) || !upper.reads_partner(load)) refuse(load);
  for (Value at{0}; at.index < body.code.size(); ++at.index)
    if (upper.outcome(at) != lower.outcome(at)) chain.side_tests[at] = upper.outcome(at) == true;
}

ExchangeChain make_exchange_chain(const passes::Context& context, RuleId rule, const passes::Body& body) {
  ExchangeChain chain{rule};
  for (const Instruction& store : body.code.instructions)
    if (store.op == Op::Store && !context.uniform_fields[store.target]) chain.written.insert(store.field());
  chain.fields = chain.written;
  std::int32_t line = 0;
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    const Instruction& instruction = body[at];
    const Op op = instruction.op;
    if (body.of(at).is_uniform() || op == Op::Store) continue;
    line = instruction.line;
    const bool changes =
        op == Op::Get && context.program[instruction.variable()].kind >= Variable::Kind::Central;
    if (has_effect(op) || changes || is_draw(op))
      throw Refusal{line, "this is a loop, a draw, a link write or an array that changes"};
    if (op == Op::LoadNear) {
      if (body.offset(instruction) != Coordinates())
        throw Refusal{line, "this link is not of the form x ^ d"};
      chain.fields.insert(instruction.field());
    }
    // What the rule does not write can be read from anywhere.
    if (op == Op::Load && chain.written.contains(instruction.field())) chain.partner_loads.insert(at);
  }
  if (chain.partner_loads.empty()) throw Refusal{line, "it has no link of the form x ^ d"};
  find_partners(context, body, chain);
  std::int64_t words = 0;
  for (const FieldId field : chain.fields)
    words += context.program[field].length() * ((context.program[field].type.bytes() + 3) / 4);
  const double cost = cost_of(body) - 12;  // Less the arithmetic of the link itself.
  for (int bits = 1; bits <= 6; ++bits)
    if (words << bits <= exchange_registers && cost * (bits + 1) * (1 << bits) <= most_exchange_instructions)
      chain.thread_bits = bits;
  if (chain.thread_bits == 0) throw Refusal{line, "the cell has too much state or work for registers"};
  return chain;
}

class Exchanges final : public Strategy {
 public:
  explicit Exchanges(const Schedule& schedule) : schedule_(schedule) {}

  const char* name() const override { return exchanges; }

  Group propose(std::span<const RuleId> rules) override {
    const passes::Body& body = schedule_.rules[rules[0].index].body;
    ExchangeChain chain = make_exchange_chain(schedule_.context, rules[0], body);
    const passes::Accesses accesses = passes::accesses_of(schedule_.context, body);
    // A pass takes a step for each bit that a thread holds, and some for those of the lanes. The arithmetic
    // of the link and its loads is gone.
    const Work work = {double(accesses.read_bytes + accesses.stored_bytes) / (chain.thread_bits + 1),
                       cost_of(body) / 2};
    return {exchanges, {rules[0]}, seconds_of(work, {Target::Cuda, schedule_.tuning}), std::move(chain)};
  }

 private:
  const Schedule& schedule_;
};

}  // namespace

std::unique_ptr<Strategy> exchanges_strategy(Schedule& schedule) {
  return std::make_unique<Exchanges>(schedule);
}

}  // namespace gcac::strategy
