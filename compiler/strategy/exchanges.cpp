#include "compiler/strategy/exchanges.hpp"

namespace gcac::strategy {
namespace {

// The cells of a thread take this many registers, and their steps at most this many instructions.
constexpr std::int64_t exchange_registers = 64;
constexpr double most_exchange_instructions = 9000;

// The d of a load at (x ^ d, y, z).
Value distance_of(const passes::Context& context, const passes::Body& body, const Instruction& load) {
  const auto is_own = [&](Value value, int axis) {
    if (context.variables[context.program[body.grid].extents[axis].index].high == 1)
      return body.of(value).range == passes::Range{0, 0};
    return body[value].op == Op::Coordinate && body[value].immediate == axis;
  };
  Value x = load.operands[1];
  if (body[x].op == Op::Bound && body[x].grid() == body.grid && body[x].immediate == 0)
    x = body[x].operands[0];
  if (body[x].op != Op::Xor || body[load.operands[0]].op != Op::Constant || !is_own(load.operands[2], 1) ||
      !is_own(load.operands[3], 2))
    return {};
  for (const int side : {0, 1})
    if (is_own(body[x].operands[side], 0) && body.of(body[x].operands[1 - side]).is_uniform())
      return body[x].operands[1 - side];
  return {};
}

}  // namespace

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
    if (has_effect(op) || changes || (op >= Op::DrawChance && op <= Op::DrawWords))
      throw Refusal{line, "this is a loop, a draw, a link write or an array that changes"};
    if (op == Op::LoadNear) {
      if (body.offset(instruction) != Coordinates())
        throw Refusal{line, "this link is not of the form x ^ d"};
      chain.fields.insert(instruction.field());
    }
    // What the rule does not write can be read from anywhere.
    if (op != Op::Load || !chain.written.contains(instruction.field())) continue;
    const Value distance = distance_of(context, body, instruction);
    if (!distance || (chain.distance && distance != chain.distance))
      throw Refusal{line, "this link is not of the form x ^ d, with one d for all cells"};
    chain.distance = distance;
    chain.partner_loads.insert(at);
  }
  if (!chain.distance) throw Refusal{line, "it has no link of the form x ^ d"};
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

}  // namespace gcac::strategy
