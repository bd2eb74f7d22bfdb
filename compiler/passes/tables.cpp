// Long arithmetic on a few narrow values becomes one look-up in a table.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "compiler/passes/loops.hpp"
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
  return Range{low, high}.type(2);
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
  return !is_real(type) ||
         std::ranges::all_of(table.values, [&](Bits entry) { return std::isfinite(as_real(type, entry)); });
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

using Tables = std::map<Value, std::pair<Cone, VariableId>>;

Body with_tables(const Context& context, const Body& body, const Tables& tables) {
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

// Of a value that follows from counters and what is fixed for the run.
Cone cone_of_counters(const Body& body, Value root) {
  Cone cone;
  std::set<Value> frontier = {root};
  while (!frontier.empty()) {
    const Value newest = frontier.extract(std::prev(frontier.end())).value();
    if (body[newest].op == Op::Constant) continue;
    (body[newest].op == Op::Loop ? cone.keys : cone.inner).push_back(newest);
    if (body[newest].op != Op::Loop)
      frontier.insert(body[newest].operands.begin(), body[newest].operands.end());
  }
  std::ranges::reverse(cone.inner);
  return cone;
}

// The cone's value, with its keys taken from the index in the way that index_of() puts them together.
Code formula_of(const Context& context, const Body& body, const Cone& cone) {
  ir::Builder out(context.program);
  std::map<Value, Value> moved;
  Value rest = out.add(Op::Coordinate);
  for (const Value key : cone.keys) {
    const Range range = body.of(key).range;
    const Value count = out.integer(std::int64_t(range.count()));
    moved[key] = out.add(Op::Add, {out.add(Op::Modulo, {rest, count}), out.integer(range.low)});
    rest = out.add(Op::FloorDivide, {rest, count});
  }
  for (const Value inner : cone.inner) {
    Instruction instruction = body[inner];
    for (Value& operand : instruction.operands)
      operand = body[operand].op == Op::Constant ? out.add(body[operand]) : moved.at(operand);
    moved[inner] = out.add(std::move(instruction));
  }
  return out.finish({moved.at(cone.inner.back())});
}

}  // namespace

Body tabulate_counters(Context& context, const Body& body, const Cost& cost) {
  constexpr double least_cost = 8, most_entries_in_all = 32768;
  // What a value follows from, at worst.
  enum Source : std::uint8_t { Constants, Parameters, Others };
  std::vector<Source> sources(body.code.size(), Others);
  std::set<Value> roots;
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    const Instruction& instruction = body[at];
    const Op op = instruction.op;
    Source& source = sources[at.index];
    if (op == Op::Get && context.program[instruction.variable()].kind <= Variable::Kind::Derived)
      source =
          context.program[instruction.variable()].kind == Variable::Kind::Constant ? Constants : Parameters;
    if (is_arithmetic(op)) source = Constants;
    for (const Value operand : instruction.operands) source = std::max(source, sources[operand.index]);
    if (op == Op::Constant || op == Op::Loop) source = Constants;
    // An integer may be a link's offset, which a split run must be able to follow.
    for (const Value operand : instruction.operands)
      if (const Source own = sources[operand.index];
          source == Others && own != Others && (own == Constants || body[operand].type != Type::Int))
        roots.insert(operand);
  }
  Tables tables;
  double room = most_entries_in_all;
  for (const Value root : roots) {
    const Cone cone = cone_of_counters(body, root);
    double entries = 1, saved = 0;
    for (const Value key : cone.keys) entries *= body.of(key).range.count();
    for (const Value inner : cone.inner) saved += body.of(inner).is_uniform() ? 0 : cost(body[inner]);
    if (saved < least_cost || entries > room) continue;
    const bool is_constant = sources[root.index] == Constants;
    Variable table = is_constant ? table_of(context, body, cone, std::int64_t(entries))
                                 : Variable{body[root].name,
                                            Variable::Kind::Derived,
                                            ScalarType::of(body[root].type),
                                            {std::int64_t(entries)}};
    if (!is_finite(table)) continue;
    room -= entries;
    tables[root] = {cone, context.add_variable(std::move(table))};
    if (!is_constant) context.formulas[tables[root].second] = formula_of(context, body, cone);
  }
  return with_tables(context, body, tables);
}

Body look_up(Context& context, const Body& body, const Cost& cost) {
  const ConeFinder finder(context, body, cost);
  Tables tables;
  std::set<Value> freed;
  for (Value at{body.code.size() - 1}; at.index >= 0 && tables.size() < most_tables; --at.index) {
    const std::optional<Cone> cone = freed.contains(at) ? std::nullopt : finder.best(at);
    if (!cone) continue;
    Variable table = table_of(context, body, *cone, std::int64_t(finder.entries(cone->keys)));
    if (!is_finite(table)) continue;
    freed.insert(cone->freed.begin(), cone->freed.end());
    tables[at] = {*cone, context.add_variable(std::move(table))};
  }
  return with_tables(context, body, tables);
}

}  // namespace gcac::passes
