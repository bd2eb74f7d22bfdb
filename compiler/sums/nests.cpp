#include "compiler/sums/nests.hpp"

#include <algorithm>
#include <set>

#include "compiler/ir/builder.hpp"
#include "compiler/passes/passes.hpp"

namespace gcac::sums {
namespace {

// Of a nest, before and after its short inner loops are unrolled.
constexpr std::int32_t most_instructions = 1000;
constexpr std::int64_t most_elements = 32;  // Of an accumulator.

bool is_access(Op op) { return op == Op::Get || op == Op::Set; }

// Whether the value can be computed again anywhere in the foreach, or in one just before it.
bool is_repeatable(const Program& program, const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::Get) return program[instruction.variable()].kind != Variable::Kind::Local;
  return op <= Op::Coordinate || op == Op::Bound || op == Op::Load || op == Op::LoadNear;
}

}  // namespace

NestFinder::NestFinder(passes::Context& context, const ir::Rule& rule)
    : context_(context), grid_(rule.grid), code_(rule.body), ends_(code_.size()), uses_(code_.size()) {
  facts_ = passes::facts_of(context, grid_, code_);
  std::vector<std::int32_t> open;
  for (std::int32_t at = 0; at < code_.size(); ++at) {
    const Instruction& instruction = code_.instructions[at];
    const Op op = instruction.op;
    for (const Value operand : instruction.operands) ++uses_[operand.index];
    if (is_access(op)) mentions_[instruction.variable()].push_back(at);
    const std::int32_t region = open.empty() ? -1 : open.back();
    const Op around = region < 0 ? Op::Block : code_.instructions[region].op;
    loops_.push_back(region < 0 || around == Op::Loop ? region : loops_[region]);
    exits_.push_back(around != Op::If ? region : exits_[region]);
    if (opens_region(op)) open.push_back(at);
    if (op != Op::End) continue;
    ends_[region] = at;
    open.pop_back();
  }
}

std::vector<std::int32_t> NestFinder::chain_from(std::int32_t loop) const {
  if (ends_[loop] - loop > most_instructions) return {};
  std::vector chain = {loop};
  while (chain.size() < 3) {
    std::vector<std::int32_t> inner;
    for (std::int32_t at = chain.back(); at < ends_[chain.back()]; ++at)
      if (code_.instructions[at].op == Op::Loop && loops_[at] == chain.back()) inner.push_back(at);
    if (inner.size() != 1) break;
    chain.push_back(inner[0]);
  }
  return chain;
}

double NestFinder::trips(const std::vector<std::int32_t>& loops) const {
  double product = 1;
  for (const std::int32_t loop : loops) product *= facts_[loop].range.count();
  return product;
}

bool NestFinder::are_equal(Value a, Value b) const {
  const Instruction &one = code_[a], &other = code_[b];
  return a == b || (is_repeatable(context_.program, one) &&
                    std::tie(one.op, one.type, one.target, one.immediate) ==
                        std::tie(other.op, other.type, other.target, other.immediate) &&
                    std::ranges::equal(one.operands, other.operands,
                                       [&](Value x, Value y) { return are_equal(x, y); }));
}

// The term of a sum that is the current value of what `set` assigns.
Value NestFinder::read_in(Value sum, Op op, std::int32_t set) const {
  const Instruction &instruction = code_[sum], &assignment = code_.instructions[set];
  if (uses_[sum.index] != 1 || loops_[sum.index] != loops_[set]) return {};
  if (instruction.op == Op::Get && instruction.target == assignment.target) {
    const bool is_stale = std::ranges::any_of(mentions_.at(assignment.variable()), [&](std::int32_t at) {
      return sum.index < at && at < set && code_.instructions[at].op == Op::Set;
    });
    return !is_stale && are_equal(instruction.operands[0], assignment.operands[0]) ? sum : Value();
  }
  if (instruction.op != op && (op != Op::Add || instruction.op != Op::Subtract)) return {};
  const Value left = read_in(instruction.operands[0], op, set);
  return left || instruction.op != op ? left : read_in(instruction.operands[1], op, set);
}

std::optional<NestFinder::Update> NestFinder::update_at(std::int32_t set) const {
  const ScalarType& type = context_.program[code_.instructions[set].variable()].type;
  Value sum = code_.instructions[set].operands[1];
  const Instruction& top = code_[sum];
  if (type.computed() == Type::Bool) {
    if (top.op == Op::Constant) return Update{top.immediate != 0 ? Reduction::Any : Reduction::All, {}, sum};
    const Value read = top.op == Op::Or || top.op == Op::And ? read_in(sum, top.op, set) : Value();
    if (!read) return std::nullopt;
    return Update{top.op == Op::Or ? Reduction::Any : Reduction::All, read, sum};
  }
  if (type.kind != ScalarType::Kind::Signed && type.kind != ScalarType::Kind::Unsigned) return std::nullopt;
  // To wrap to the variable's type after each trip is to wrap once at the end.
  const Op wrap = type.kind == ScalarType::Kind::Signed ? Op::WrapSigned : Op::WrapUnsigned;
  if (top.op == wrap && top.immediate == type.width && uses_[sum.index] == 1) sum = top.operands[0];
  const Value read = read_in(sum, Op::Add, set);
  if (!read) return std::nullopt;
  return Update{Reduction::Sum, read, sum};
}

// There is none unless the loop's only uses of the variable are updates of one kind.
std::optional<Reduction> NestFinder::reduction_of(VariableId variable, std::int32_t loop,
                                                  Updates& updates) const {
  std::optional<Reduction> reduction;
  std::set<std::int32_t> reads;
  for (const std::int32_t at : mentions_.at(variable)) {
    if (!holds(loop, at)) continue;
    if (code_.instructions[at].op == Op::Get) {
      if (uses_[at] > 0) reads.insert(at);
      continue;
    }
    const std::optional<Update> update = update_at(at);
    if (!update || update->reduction != reduction.value_or(update->reduction)) return std::nullopt;
    reduction = update->reduction;
    reads.erase(update->read.index);
    updates.emplace(at, *update);
  }
  return reads.empty() ? reduction : std::nullopt;
}

// Whether all that is added between the loops is the subtotals of inner ones, which start from nothing and
// serve no other end. Then the result is the sum of the innermost trips, each taken alone.
bool NestFinder::are_linear(const std::vector<std::int32_t>& loops, const Updates& updates,
                            const std::map<VariableId, std::int32_t>& subtotals) const {
  std::map<std::int32_t, Reduction> passed_on;
  for (const auto& [set, update] : updates) {
    if (holds(loops.back(), set)) continue;
    const Instruction& sum = code_[update.sum];
    if (!update.read || std::ranges::count(sum.operands, update.read) != 1) return false;
    const Value addend = sum.operands[sum.operands[0] == update.read ? 1 : 0];
    if (code_[addend].op != Op::Get || !subtotals.contains(code_[addend].variable())) return false;
    passed_on[addend.index] = update.reduction;
  }
  for (const auto& [variable, loop] : subtotals) {
    const Variable& declared = context_.program[variable];
    if (!declared.shape.empty() || (declared.type.computed() == Type::Int && declared.type.width != 64))
      return false;
    const std::vector<std::int32_t>& mentions = mentions_.at(variable);
    const auto is_update = [&](std::int32_t at) { return updates.contains(at); };
    const Reduction reduction = updates.at(*std::ranges::find_if(mentions, is_update)).reduction;
    for (const std::int32_t at : mentions) {
      const Instruction& access = code_.instructions[at];
      if (holds(loop, at) || (access.op == Op::Get && uses_[at] == 0)) continue;
      if (access.op == Op::Set) {
        const Instruction& start = code_[access.operands[1]];
        if (at > loop || start.op != Op::Constant || start.immediate != Bits(reduction == Reduction::All))
          return false;
      } else if (at < loop || uses_[at] != 1 || !passed_on.contains(at) || passed_on[at] != reduction) {
        return false;
      }
    }
  }
  return true;
}

// The nest with each loop replaced by one trip, and each accumulator by an integer that starts at zero.
ir::Rule NestFinder::one_trip(const std::vector<std::int32_t>& loops, const Updates& updates, Nest& nest) {
  ir::Builder out(context_.program);
  const Value zero = out.integer(0);
  std::map<Value, Value> moved;
  const auto stand_in = [&](Type type, const passes::Range& range) {
    const VariableId id = context_.add_variable({"given", Variable::Kind::Control, ScalarType::of(type)});
    context_.variables[id.index] = range;
    return id;
  };
  const auto zeroed = [&](std::int64_t length) {
    const VariableId id = context_.add_variable({"added", Variable::Kind::Local, {}, {length}});
    for (std::int64_t n = 0; n < length; ++n) out.add(Op::Set, {out.integer(n), zero}, id.index);
    return id;
  };
  const auto copy = [&](Instruction instruction) {
    for (Value& operand : instruction.operands) operand = moved.at(operand);
    return out.add(std::move(instruction));
  };

  std::set<Value> before;
  const auto need_operands = [&](Value value) {
    for (const Value operand : code_[value].operands)
      if (operand.index < nest.first) before.insert(operand);
  };
  for (Value at{nest.first}; at.index < nest.last; ++at.index) need_operands(at);
  for (Value at{nest.first - 1}; at.index >= 0; --at.index)
    if (before.contains(at) && is_repeatable(context_.program, code_[at])) need_operands(at);
  for (const Value at : before) {
    if (is_repeatable(context_.program, code_[at])) {
      moved[at] = copy(code_[at]);
      continue;
    }
    const VariableId id = stand_in(code_[at].type, facts_[at.index].range);
    nest.earlier[id] = at;
    moved[at] = out.add(Op::Get, {zero}, id.index);
  }

  std::vector<VariableId> results = {zeroed(2 * std::ssize(loops))};
  std::map<VariableId, VariableId> added;
  for (const auto& [variable, reduction] : nest.accumulators)
    results.push_back(added[variable] = zeroed(context_.program[variable].length()));
  for (Value at{nest.first}; at.index < nest.last; ++at.index) {
    const Instruction& instruction = code_[at];
    const auto ends_here = [&](std::int32_t loop) { return ends_[loop] == at.index; };
    if (std::ranges::any_of(loops, ends_here)) continue;
    if (std::ranges::count(loops, at.index) != 0) {
      for (int end = 0; end < 2; ++end)
        out.add(Op::Set,
                {out.integer(2 * std::ssize(nest.counters) + end), moved.at(instruction.operands[end])},
                results[0].index);
      nest.counters.push_back(stand_in(Type::Int, {}));
      moved[at] = out.add(Op::Get, {zero}, nest.counters.back().index);
    } else if (!is_access(instruction.op) || !added.contains(instruction.variable())) {
      moved[at] = copy(instruction);
    } else if (instruction.op == Op::Get) {
      moved[at] =
          out.constant(instruction.type, Bits(nest.accumulators[instruction.variable()] == Reduction::All));
    } else {
      const Update& update = updates.at(at.index);
      const Value element = moved.at(instruction.operands[0]), sum = moved.at(update.sum);
      const Value addend =
          out.convert(update.reduction == Reduction::All ? out.add(Op::Not, {sum}) : sum, Type::Int);
      const std::int32_t total = added[instruction.variable()].index;
      out.add(Op::Set, {element, out.add(Op::Add, {out.add(Op::Get, {element}, total), addend})}, total);
    }
  }
  std::vector<Value> values;
  for (const VariableId id : results)
    for (std::int64_t n = 0; n < context_.program[id].length(); ++n)
      values.push_back(out.add(Op::Get, {out.integer(n)}, id.index));
  return {.kind = ir::Rule::Kind::Sum, .grid = grid_, .body = out.finish(values)};
}

std::optional<Nest> NestFinder::nest_of(const std::vector<std::int32_t>& loops) {
  Nest nest{.first = loops[0], .last = ends_[loops[0]]};
  std::set<VariableId> assigned, only_read;
  for (std::int32_t at = nest.first + 1; at < nest.last; ++at) {
    const Instruction& instruction = code_.instructions[at];
    const Op op = instruction.op;
    if (op == Op::Exit && std::ranges::count(loops, exits_[at]) != 0) return std::nullopt;
    if (is_repeatable(context_.program, instruction) || op >= Op::If) continue;
    if (!is_access(op)) return std::nullopt;
    (op == Op::Set ? assigned : only_read).insert(instruction.variable());
  }

  Updates updates;
  std::map<VariableId, std::int32_t> subtotals;  // With the loop that adds to each.
  for (const VariableId variable : assigned) {
    only_read.erase(variable);
    const std::vector<std::int32_t>& mentions = mentions_.at(variable);
    const auto outlived = std::ranges::find_if(loops, [&](std::int32_t loop) {
      return !holds(loop, mentions.front()) || !holds(loop, mentions.back());
    });
    const auto is_carried = [&](std::int32_t at) {
      return holds(*outlived, at) && code_.instructions[at].op == Op::Set;
    };
    if (outlived == loops.end() || std::ranges::none_of(mentions, is_carried)) continue;
    const std::optional<Reduction> reduction = reduction_of(variable, *outlived, updates);
    if (!reduction || context_.program[variable].length() > most_elements) return std::nullopt;
    if (outlived == loops.begin())
      nest.accumulators[variable] = *reduction;
    else
      subtotals[variable] = *outlived;
  }
  if (nest.accumulators.empty() || !are_linear(loops, updates, subtotals)) return std::nullopt;

  // To `flatten`, a local that the nest does not assign must look like a variable of the control code.
  const auto set_kinds = [&](Variable::Kind kind) {
    for (const VariableId variable : only_read) context_.program.variables[variable.index].kind = kind;
  };
  const ir::Rule trip = one_trip(loops, updates, nest);
  set_kinds(Variable::Kind::Control);
  nest.trip = passes::flatten(context_, trip);
  set_kinds(Variable::Kind::Local);
  const auto is_effect = [](const Instruction& one) { return has_effect(one.op); };
  if (nest.trip.code.size() > most_instructions ||
      std::ranges::any_of(nest.trip.code.instructions, is_effect))
    return std::nullopt;
  return nest;
}

}  // namespace gcac::sums
