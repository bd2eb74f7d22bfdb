// The passes that replace a computation by a selection among its cases.

#include <algorithm>
#include <map>
#include <set>

#include "compiler/passes/passes.hpp"
#include "compiler/passes/simplifier.hpp"
#include "runtime/support/error.hpp"

namespace gcac::passes {
namespace {

constexpr double max_cases = 512, max_function_cases = 20;
constexpr std::size_t max_chosen_cells = 128;

// The values to enumerate: the roots are functions of these alone, and have the fewest cases over them.
// With `open`, values that do not depend on cells need no enumeration, and stay in each case as they are.
std::optional<std::vector<Value>> find_keys(const Simplifier& out, const std::vector<Value>& roots, bool open,
                                            double most_cases = max_cases) {
  std::set<Value> frontier, opened;
  std::vector<Value> leaves;
  const auto reach = [&](Value value) {
    if (!opened.contains(value) && !out.constant_value(value) && (!open || out.of(value).depends_on_cells()))
      frontier.insert(value);
  };
  // An element of any table but a constant one is still unknown once its index is.
  const auto can_look_up = [&](const Variable& table) {
    return open ? table.kind != Variable::Kind::Local : table.kind == Variable::Kind::Constant;
  };
  for (const Value root : roots) reach(root);
  std::optional<std::vector<Value>> best;
  double fewest = most_cases + 1;
  for (int visited = 0; visited < 200; ++visited) {
    std::vector<Value> keys = leaves;
    keys.insert(keys.end(), frontier.begin(), frontier.end());
    double cases = 1;
    for (const Value key : keys) cases *= out.of(key).range.count();
    const bool has_root = open && std::ranges::count(keys, roots[0]) != 0;
    if (cases < fewest && !has_root) std::tie(best, fewest) = std::pair(keys, cases);
    if (frontier.empty()) break;
    // A wide value cannot be a key, so those are replaced by their operands first, and then the newest.
    const auto urgency = [&](Value value) {
      return std::pair(out.of(value).range.count() > most_cases, value);
    };
    const Value newest = frontier.extract(std::ranges::max(frontier, {}, urgency)).value();
    opened.insert(newest);
    const Instruction& instruction = out[newest];
    const bool is_table = instruction.op == Op::Get && !out.constant_value(instruction.operands[0]) &&
                          can_look_up(out.context().program[instruction.variable()]);
    const bool is_position_term = !out.of(newest).depends_on_cells() && out.of(newest).range.count() <= 2;
    if ((is_arithmetic(instruction.op) || is_table) && !is_position_term)
      for (const Value operand : instruction.operands) reach(operand);
    else
      leaves.push_back(newest);
  }
  return best;
}

class Cases {
 public:
  // Gives the value of one case from the roots as they are in it.
  using Leaf = std::function<Value(const std::vector<Value>&)>;

  Cases(Simplifier& out, std::vector<Value> roots, std::vector<Value> keys, Leaf leaf)
      : out_(out), roots_(std::move(roots)), keys_(std::move(keys)), leaf_(std::move(leaf)) {}

  Value selection(std::size_t key = 0) {
    if (key < keys_.size()) return split(key, out_.of(keys_[key]).range);
    std::map<Value, Value> replaced = fixed_;
    std::vector<Value> roots = roots_;
    for (Value& root : roots) root = substitute(root, replaced);
    return leaf_(roots);
  }

 private:
  // Tests one bit of the key at a time, from the top, which is one gate a selection on bit planes.
  Value split(std::size_t key, Range range) {
    const Value value = keys_[key];
    const Type type = out_[value].type;
    if (range.low == range.high) {
      fixed_[value] = out_.constant(type, range.low);
      return selection(key + 1);
    }
    std::int64_t middle = 0;
    Value is_upper = value;
    if (type == Type::Bool) {
      middle = 1;
    } else if (range.low < 0 && range.high >= 0) {
      is_upper = out_.add(Op::LessEqual, {out_.integer(0), value});
    } else {
      const std::int64_t bit = std::int64_t(1) << (Range{0, range.low ^ range.high}.bits() - 1);
      middle = range.high & -bit;
      is_upper = out_.add(Op::NotEqual, {out_.add(Op::And, {value, out_.integer(bit)}), out_.integer(0)});
    }
    const Value lower = split(key, {range.low, middle - 1});
    return out_.select(is_upper, split(key, {middle, range.high}), lower);
  }

  Value substitute(Value value, std::map<Value, Value>& replaced) {
    if (const auto found = replaced.find(value); found != replaced.end()) return found->second;
    if (keys_.empty() || value < std::ranges::min(keys_) ||
        !(is_arithmetic(out_[value].op) || out_[value].op == Op::Get))
      return value;
    Instruction instruction = out_[value];
    for (Value& operand : instruction.operands) operand = substitute(operand, replaced);
    return replaced[value] =
               instruction.operands == out_[value].operands ? value : out_.add(std::move(instruction));
  }

  Simplifier& out_;
  std::vector<Value> roots_;
  std::vector<Value> keys_;
  Leaf leaf_;
  std::map<Value, Value> fixed_;
};

Value select_offset(Simplifier& out, Value value) {
  const Instruction load = out[value];
  const Field& field = out.context().program[load.field()];
  std::vector<Value> roots = {load.operands[0]};
  for (int axis = 0; axis < 3; ++axis) {
    const auto offset = out.offset_of(field.grid, load.operands[1 + axis], axis);
    if (!offset) return value;
    roots.push_back(*offset);
  }
  const auto keys = find_keys(out, roots, false);
  if (!keys) return value;
  return Cases(out, roots, *keys,
               [&](const std::vector<Value>& known) {
                 // Keys that cannot occur together may give anything.
                 const auto part = [&](int n) {
                   ensure(out[known[n]].op == Op::Constant, "the keys settle a link's offset");
                   const Range range = out.of(roots[n]).range;
                   return std::clamp(out[known[n]].immediate, range.low, range.high);
                 };
                 return out.load_near(load.field(), std::clamp<Bits>(part(0), 0, field.length() - 1),
                                      {part(1), part(2), part(3)});
               })
      .selection();
}

Value select_result(Simplifier& out, Value value, double most_cases) {
  const auto keys = find_keys(out, {value}, true, most_cases);
  if (!keys) return value;
  return Cases(out, {value}, *keys, [](const std::vector<Value>& known) { return known[0]; }).selection();
}

// A load from a cell that selections choose, as a selection among loads, if all of those are near.
class CellChoice {
 public:
  explicit CellChoice(Simplifier& out) : out_(out) {}

  Value load(const Instruction& instruction) {
    const std::pair key(instruction.target, instruction.operands);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    if (known_.size() > max_chosen_cells) return {};
    known_[key] = {};
    const Value whole = out_.add(instruction);
    Value newest;
    for (const Value position : std::span(instruction.operands).subspan(1))
      if (out_[position].op == Op::Select) newest = std::max(newest, position);
    if (out_[whole].op == Op::LoadNear || !newest)
      return known_[key] = out_[whole].op == Op::LoadNear ? whole : Value();
    const Value condition = out_[newest].operands[0];
    const Value yes = load(where(instruction, condition, 1)),
                no = yes ? load(where(instruction, condition, 2)) : yes;
    return known_[key] = no ? out_.select(condition, yes, no) : no;
  }

 private:
  Instruction where(Instruction load, Value condition, int side) const {
    for (Value& position : std::span(load.operands).subspan(1))
      if (out_[position].op == Op::Select && out_[position].operands[0] == condition)
        position = out_[position].operands[side];
    return load;
  }

  Simplifier& out_;
  std::map<std::pair<std::int32_t, std::vector<Value>>, Value> known_;
};

// Whether a link that was to go so far along the axis ends at that offset.
Value ends_at(Simplifier& out, int axis, std::int64_t intended, std::int64_t offset) {
  const Grid& grid = out.context().program[out.grid()];
  const Value own = out.add(Op::Coordinate, {}, -1, axis),
              there = out.add(Op::Add, {own, out.integer(offset)});
  // On a tiny grid it may be reflected again. Other links avoid the branches of a Bound.
  if (grid.boundaries[axis] == Boundary::Mirror && std::abs(intended) > 1)
    return out.add(Op::Equal, {there, out.add(Op::Bound, {out.add(Op::Add, {own, out.integer(intended)})},
                                              out.grid().index, axis)});
  const Value extent = out.add(Op::Get, {out.integer(0)}, grid.extents[axis].index);
  return out.add(Op::Equal,
                 {there, intended < 0 ? out.integer(0) : out.add(Op::Subtract, {extent, out.integer(1)})});
}

// A reflected link ends no farther from its cell than it would have gone.
Value select_reflection(Simplifier& out, const Instruction& load, Coordinates offset, int axis) {
  const Boundary boundary = out.context().program[out.grid()].boundaries[axis];
  const std::int64_t intended = offset[axis];
  Value result = out.load_near(load.field(), load.immediate, offset);
  if (intended == 0) return result;
  const std::int64_t step = intended > 0 ? -1 : 1, last = boundary == Boundary::Clamp ? 0 : -intended - step;
  while (offset[axis] != last) {
    offset[axis] += step;
    const Value other = out.load_near(load.field(), load.immediate, offset);
    result = out.select(ends_at(out, axis, intended, offset[axis]), other, result);
  }
  return result;
}

}  // namespace

Body select_cells(const Context& context, const Body& body) {
  return rewrite(context, body, [](Simplifier& out, Instruction instruction) {
    const Value chosen = instruction.op == Op::Load ? CellChoice(out).load(instruction) : Value();
    return chosen ? chosen : out.add(std::move(instruction));
  });
}

Body select_offsets(const Context& context, const Body& body) {
  return rewrite(context, body, [](Simplifier& out, Instruction instruction) {
    const Value value = out.add(std::move(instruction));
    return out[value].op == Op::Load ? select_offset(out, value) : value;
  });
}

Body select_reflections(const Context& context, const Body& body) {
  return rewrite(context, body, [](Simplifier& out, Instruction instruction) {
    if (instruction.op != Op::LoadNear) return out.add(std::move(instruction));
    const auto along = [&](int axis) { return out[instruction.operands[axis]].immediate; };
    return select_reflection(out, instruction, {along(0), along(1), along(2)},
                             out.context().program[out.grid()].rank - 1);
  });
}

Body tabulate(const Context& context, const Body& body) {
  return rewrite(context, body, [](Simplifier& out, Instruction instruction) {
    const Value value = out.add(std::move(instruction));
    const Instruction made = out[value];
    if (!out.of(value).depends_on_cells() || !(is_arithmetic(made.op) || made.op == Op::Get)) return value;
    // A threshold is wide, but a draw can choose among several.
    if (!is_narrow(out.of(value)) && made.op != Op::Threshold) return value;
    const bool reads_parameters =
        made.op == Op::Get && out.context().program[made.variable()].kind != Variable::Kind::Constant;
    const auto is_wide = [&](Value operand) {
      return !is_narrow(out.of(operand)) && (made.op != Op::Select || out.of(operand).depends_on_cells());
    };
    if (!reads_parameters && std::ranges::none_of(made.operands, is_wide)) return value;
    return select_result(out, value, max_cases);
  });
}

Body tabulate_functions(const Context& context, const Body& body) {
  return rewrite(context, body, [](Simplifier& out, Instruction instruction) {
    const Value value = out.add(std::move(instruction));
    const Op op = out[value].op;
    const bool is_slow =
        op == Op::Divide || op == Op::Sqrt || (op >= Op::Exp && op <= Op::Atan2) || op == Op::Threshold;
    return is_slow && out.of(value).depends_on_cells() ? select_result(out, value, max_function_cases)
                                                       : value;
  });
}

}  // namespace gcac::passes
