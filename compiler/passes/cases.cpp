#include "compiler/passes/cases.hpp"

#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {
namespace {

// As facts_of, but following what is settled in one case.
Facts facts_in_case(const Context& context, GridId grid, const Instruction& instruction,
                    const std::vector<Facts>& known) {
  const std::vector<Value>& operands = instruction.operands;
  const auto of = [&](std::size_t n) {
    return n < operands.size() ? known[operands[n].index].range : Range{0, 0};
  };
  const auto is_settled = [&](std::size_t n) { return of(n).low == of(n).high; };
  const Op op = instruction.op;
  if (op == Op::Select && is_settled(0)) return known[operands[of(0).low != 0 ? 1 : 2].index];
  if (instruction.type == Type::Bool && op == Op::And)
    return {{of(0).low & of(1).low, of(0).high & of(1).high}};
  if (instruction.type == Type::Bool && op == Op::Or)
    return {{of(0).low | of(1).low, of(0).high | of(1).high}};
  // A real is never settled.
  if (is_arithmetic(op) && !is_real(instruction.type) && is_settled(0) && is_settled(1) && is_settled(2)) {
    const Type operand_type = instruction.type == Type::Bool && !is_comparison(op) ? Type::Bool : Type::Int;
    const Bits value = evaluate(instruction, operand_type, of(0).low, of(1).low, of(2).low);
    return {{value, value}};
  }
  return facts_of(context, grid, instruction, known);
}

}  // namespace

CaseFacts::CaseFacts(const Body& body, const std::vector<Value>& results)
    : part_{body.grid, slice(body.code, results)} {
  for (Value at{0}; at.index < code().size(); ++at.index)
    if (part_[at].op == Op::Select && part_[at].type == Type::Int)
      for (const int arm : {0, 1}) add_literal(code(), arms_[at][arm], part_[at].operands[0], arm == 0);
}

std::vector<Value> CaseFacts::own_loads() const {
  std::vector<Value> loads;
  for (Value at{0}; at.index < code().size(); ++at.index)
    if (part_[at].op == Op::LoadNear && part_.offset(part_[at]) == Coordinates()) loads.push_back(at);
  return loads;
}

const std::vector<Facts>& CaseFacts::in_general(const Context& context) {
  return part_.facts = in(context, {});
}

std::vector<Facts> CaseFacts::in(const Context& context, const Case& supposed) const {
  std::vector<Facts> facts;
  facts.reserve(code().size());
  for (Value at{0}; at.index < code().size(); ++at.index) {
    const Instruction& one = part_[at];
    const auto arm = [&](int n) { return range_where(code(), facts, one.operands[1 + n], arms_.at(at)[n]); };
    if (const auto known = supposed.find(at); known != supposed.end())
      facts.push_back({{known->second, known->second}});
    else if (one.op == Op::Shifted && !supposed.empty())  // A case tells nothing of a neighbour.
      facts.push_back(part_.of(at));
    else if (one.op == Op::Select && one.type == Type::Int && facts[one.operands[0].index].range.count() > 1)
      facts.push_back({arm(0).joined(arm(1))});
    else
      facts.push_back(facts_in_case(context, part_.grid, one, facts));
  }
  return facts;
}

}  // namespace gcac::passes
