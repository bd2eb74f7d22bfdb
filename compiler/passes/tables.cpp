// Long arithmetic on a few narrow values becomes one look-up in a table.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "compiler/passes/passes.hpp"
#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {
namespace {

// All of a rule's tables stay in the first cache.
constexpr double most_entries = 4096;
constexpr std::size_t most_tables = 8, most_cone_values = 1000;
// In operations. Lanes that look up different entries take turns.
constexpr double look_up_cost = 16, key_cost = 3;

// A value as a function of its keys.
struct Cone {
  std::vector<Value> keys;   // The one with most values first.
  std::vector<Value> inner;  // In order, and so ending with the value itself.
  std::vector<Value> freed;  // Those that nothing else uses.
};

class ConeFinder {
 public:
  ConeFinder(const Context& context, const Body& body, const Cost& cost)
      : context_(context), body_(body), cost_(cost), uses_(body.code.size()) {
    for (const Instruction& instruction : body.code.instructions)
      for (const Value operand : instruction.operands) ++uses_[operand.index];
    for (const Value result : body.code.results) ++uses_[result.index];
  }

  // The cone that saves most, if any does. The newest value is opened first, so all its users are known.
  std::optional<Cone> best(Value root) const {
    std::map<Value, int> frontier = {{root, uses_[root.index]}};  // With the uses that a table would end.
    Cone cone;
    std::optional<Cone> best;
    double saved = -look_up_cost, most_saved = 0;
    while (!frontier.empty() && cone.inner.size() < most_cone_values && entries(cone.keys) <= most_entries) {
      const auto [newest, ended_uses] = *frontier.rbegin();
      frontier.erase(newest);
      if (!can_open(newest)) {
        cone.keys.push_back(newest);
        continue;
      }
      const bool is_freed = ended_uses == uses_[newest.index];
      cone.inner.push_back(newest);
      if (is_freed) cone.freed.push_back(newest);
      if (is_freed) saved += cost_(body_[newest]);
      for (const Value operand : body_[newest].operands)
        if (body_[operand].op != Op::Constant) frontier[operand] += is_freed;
      const double gain = saved - key_cost * double(cone.keys.size() + frontier.size());
      if (gain <= most_saved) continue;
      std::vector<Value> keys = cone.keys;
      for (const auto& [value, count] : frontier) keys.push_back(value);
      if (entries(keys) > most_entries) continue;
      most_saved = gain;
      best = {std::move(keys), {cone.inner.rbegin(), cone.inner.rend()}, cone.freed};
    }
    if (best)
      std::ranges::stable_sort(best->keys, std::greater(),
                               [&](Value key) { return body_.of(key).range.count(); });
    return best;
  }

  double entries(const std::vector<Value>& keys) const {
    double product = 1;
    for (const Value key : keys) product *= body_.of(key).range.count();
    return product;
  }

 private:
  bool can_open(Value value) const {
    const Instruction& instruction = body_[value];
    const bool is_table = instruction.op == Op::Get &&
                          context_.program[instruction.variable()].kind == Variable::Kind::Constant;
    return body_.of(value).depends_on_cells() && (is_arithmetic(instruction.op) || is_table);
  }

  const Context& context_;
  const Body& body_;
  const Cost& cost_;
  std::vector<int> uses_;
};

ScalarType entry_type(Type type, const std::vector<Bits>& entries) {
  if (type != Type::Int) return ScalarType::of(type);
  const auto [low, high] = std::ranges::minmax(entries);
  return {low < 0 ? ScalarType::Kind::Signed : ScalarType::Kind::Unsigned,
          std::max(2, Range{low, high}.bits())};
}

Variable table_of(const Context& context, const Body& body, const Cone& cone, std::int64_t length) {
  std::vector<Bits> values, entries;
  values.reserve(body.code.size());
  for (const Instruction& constant : body.code.instructions) values.push_back(constant.immediate);
  for (std::int64_t index = 0; index < length; ++index) {
    for (std::int64_t rest = index; const Value key : cone.keys) {
      const Range range = body.of(key).range;
      values[key.index] = range.low + rest % std::int64_t(range.count());
      rest /= std::int64_t(range.count());
    }
    for (const Value value : cone.inner) {
      const Instruction& instruction = body[value];
      const std::vector<Value>& operands = instruction.operands;
      const auto operand = [&](std::size_t n) { return n < operands.size() ? values[operands[n].index] : 0; };
      values[value.index] =
          instruction.op == Op::Get
              ? context.program[instruction.variable()].values.at(operand(0))
              : evaluate(instruction, body[operands.back()].type, operand(0), operand(1), operand(2));
    }
    entries.push_back(values[cone.inner.back().index]);
  }
  const Instruction& root = body[cone.inner.back()];
  return {root.name, Variable::Kind::Constant, entry_type(root.type, entries), {length}, entries};
}

// Infinities and NaNs have no literals.
bool is_finite(const Variable& table) {
  const Type type = table.type.computed();
  return !is_real(type) || std::ranges::all_of(table.values, [&](Bits entry) {
    return std::isfinite(type == Type::F32 ? as_f32(entry) : as_f64(entry));
  });
}

Value index_of(Simplifier& out, const Body& body, const Cone& cone, const std::vector<Value>& moved) {
  Value index = out.integer(0);
  std::int64_t stride = 1;
  for (const Value key : cone.keys) {
    const Range range = body.of(key).range;
    const Value number = out.add({Op::Convert, Type::Int, -1, 0, {moved[key.index]}});
    const Value digit = out.add(Op::Subtract, {number, out.integer(range.low)});
    index = out.add(Op::Add, {index, out.add(Op::Multiply, {digit, out.integer(stride)})});
    stride *= std::int64_t(range.count());
  }
  return index;
}

}  // namespace

Body look_up(Context& context, const Body& body, const Cost& cost) {
  const ConeFinder finder(context, body, cost);
  std::map<Value, std::pair<Cone, VariableId>> tables;
  std::set<Value> freed;
  for (Value at{body.code.size() - 1}; at.index >= 0 && tables.size() < most_tables; --at.index) {
    const std::optional<Cone> cone = freed.contains(at) ? std::nullopt : finder.best(at);
    if (!cone) continue;
    Variable table = table_of(context, body, *cone, std::int64_t(finder.entries(cone->keys)));
    if (!is_finite(table)) continue;
    freed.insert(cone->freed.begin(), cone->freed.end());
    tables[at] = {*cone, context.add_variable(std::move(table))};
  }
  if (tables.empty()) return body;
  std::vector<Value> moved;
  return rewrite(context, body, [&](Simplifier& out, Instruction instruction) {
    if (const auto found = tables.find({std::int32_t(moved.size())}); found != tables.end()) {
      const auto& [cone, table] = found->second;
      instruction = {Op::Get,          instruction.type, table.index, 0, {index_of(out, body, cone, moved)},
                     instruction.line, instruction.name};
    }
    return moved.emplace_back(out.add(std::move(instruction)));
  });
}

}  // namespace gcac::passes
