// The passes that bring draws into the form in which bit planes make them.

#include <algorithm>
#include <map>
#include <set>

#include "compiler/passes/literals.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/simplifier.hpp"
#include "runtime/prelude/random.hpp"

namespace gcac::passes {
namespace {

constexpr std::size_t most_tried_values = 64;
constexpr double most_tried_cases = 4096;

// The least 64 digits that are at least k / n, by long division.
Value fraction(Simplifier& out, Value k, Value n) {
  const auto shifted = [&](Value value) { return out.add(Op::ShiftLeft, {value, out.integer(32)}); };
  const Value top = shifted(k), rest = shifted(out.add(Op::Modulo, {top, n}));
  const Value low = out.add(Op::FloorDivide, {out.total({{{rest}, {n}}, -1}), n});
  return out.add(Op::Add, {shifted(out.add(Op::FloorDivide, {top, n})), low});
}

// With enough digits for n, at most one multiple of 1 / n lies among the numbers that begin with them.
Value expand_choice(Simplifier& out, Value stream, Value n) {
  const int count = Range{0, out.of(n).range.high - 1}.bits();
  const Value digits = out.add(Op::DrawDigits, {stream}, -1, count);
  const auto scaled = [&](Value start, std::int64_t extra) {
    const Value product = out.add(Op::Multiply, {start, n});
    return out.add(Op::ShiftRight, {out.add(Op::Add, {product, out.integer(extra)}), out.integer(count)});
  };
  Value threshold = out.integer(prelude::certain);
  for (std::int64_t first = 0; first < std::int64_t(1) << count; ++first) {
    const Value lowest = scaled(out.integer(first), 0), highest = scaled(out.integer(first + 1), -1);
    const Value boundary = out.select(out.add(Op::Less, {lowest, highest}), fraction(out, highest, n),
                                      out.integer(prelude::certain));
    if (out.constant_value(boundary) != prelude::certain)
      threshold = out.select(out.add(Op::Equal, {digits, out.integer(first)}), boundary, threshold);
  }
  const Value is_past = out.add(Op::Not, {out.add(Op::DrawChance, {stream, threshold}, -1, count)});
  const Value sum =
      out.add(Op::Add, {scaled(digits, 0), out.add({Op::Convert, Type::Int, -1, 0, {is_past}})});
  // This changes no value, and gives the result its true range.
  return out.add(Op::Min, {sum, out.integer(out.of(n).range.high - 1)});
}

// For each value, what holds in all the cells in which it can matter.
std::vector<Literals> conditions_of(const Body& body) {
  std::vector<Literals> conditions(body.code.size());
  std::vector<bool> is_used(body.code.size());
  for (const Value result : body.code.results) is_used[result.index] = true;
  for (Value at{body.code.size() - 1}; at.index >= 0; --at.index) {
    const Instruction& user = body[at];
    for (std::size_t n = 0; n < user.operands.size(); ++n) {
      // What holds of one cell says nothing of its neighbour.
      Literals here = user.op == Op::Shifted ? Literals() : conditions[at.index];
      if (user.op == Op::Select && n > 0) add_literal(body.code, here, user.operands[0], n == 1);
      if ((user.op == Op::And || user.op == Op::Or) && user.type == Type::Bool)
        add_literal(body.code, here, user.operands[1 - n], user.op == Op::And);
      const std::int32_t operand = user.operands[n].index;
      if (is_used[operand])
        std::erase_if(here, [&](const Literal& one) { return !conditions[operand].contains(one); });
      conditions[operand] = std::move(here);
      is_used[operand] = true;
    }
  }
  return conditions;
}

// Tries all values of what the two are computed from, if those are few.
bool exclude_each_other(const Body& body, const Literal& a, const Literal& b) {
  std::set<Value> cone;
  double cases = 1;
  for (std::vector<Value> open = {a.first, b.first}; !open.empty();) {
    const Value next = open.back();
    open.pop_back();
    if (!cone.insert(next).second) continue;
    if (is_arithmetic(body[next].op))
      open.insert(open.end(), body[next].operands.begin(), body[next].operands.end());
    else
      cases *= body.of(next).range.count();
    if (cases > most_tried_cases || cone.size() > most_tried_values) return false;
  }
  std::map<Value, Bits> values;
  for (std::int64_t number = 0; number < std::int64_t(cases); ++number) {
    for (std::int64_t rest = number; const Value value : cone) {
      const std::vector<Value>& operands = body[value].operands;
      const auto operand = [&](std::size_t n) { return n < operands.size() ? values[operands[n]] : 0; };
      if (is_arithmetic(body[value].op)) {
        values[value] = evaluate(body[value], body[operands.back()].type, operand(0), operand(1), operand(2));
      } else {
        const auto count = std::int64_t(body.of(value).range.count());
        values[value] = body.of(value).range.low + rest % count;
        rest /= count;
      }
    }
    if (values[a.first] == Bits(a.second) && values[b.first] == Bits(b.second)) return false;
  }
  return true;
}

class ChanceMasker {
 public:
  ChanceMasker(const Context& context, const Body& body)
      : body_(body), out_(context, body.grid), conditions_(conditions_of(body)), moved_(body.code.size()) {
    for (Value at{0}; at.index < body.code.size(); ++at.index) {
      int latest = -1;
      for (const Value operand : body[at].operands) latest = std::max(latest, latest_group_[operand.index]);
      latest_group_.push_back(latest);
      if (body[at].op == Op::DrawChance) latest_group_.back() = std::max(latest, join_group(at));
    }
  }

  Body run() {
    for (Value at{0}; at.index < body_.code.size(); ++at.index) copy(at);
    std::vector<Value> results = body_.code.results;
    for (Value& result : results) result = copy(result);
    return out_.finish(results);
  }

 private:
  // A mask may depend only on earlier groups, or two draws could each be masked by the other's result.
  Literals mask_of(Value draw, int group, Value before) const {
    Literals mask = conditions_[draw.index];
    std::erase_if(mask, [&](const Literal& one) {
      return one.first >= before || latest_group_[one.first.index] >= group;
    });
    return mask;
  }

  bool can_join(Value draw, int group) const {
    const Instruction& first = body_[groups_[group][0]];
    if (first.operands[0] != body_[draw].operands[0] || first.immediate != body_[draw].immediate ||
        latest_group_[draw.index] >= group)
      return false;
    return std::ranges::all_of(groups_[group], [&](Value member) {
      for (const Literal& a : mask_of(member, group, draw))
        for (const Literal& b : mask_of(draw, group, draw))
          if (exclude_each_other(body_, a, b)) return true;
      return false;
    });
  }

  int join_group(Value draw) {
    int group = 0;
    while (group < std::ssize(groups_) && !can_join(draw, group)) ++group;
    if (group == std::ssize(groups_)) groups_.emplace_back();
    groups_[group].push_back(draw);
    return group_of_[draw] = group;
  }

  Value threshold_of(int group) {
    Value threshold = out_.integer(0);
    for (const Value member : groups_[group]) {
      Value needed = out_.boolean(true);
      for (const auto& [test, holds] : mask_of(member, group, {body_.code.size()}))
        needed = out_.add(Op::And, {needed, holds ? copy(test) : out_.add(Op::Not, {copy(test)})});
      threshold = out_.select(needed, copy(body_[member].operands[1]), threshold);
    }
    return threshold;
  }

  // On demand, since a mask may come later in the rule than its draw.
  Value copy(Value value) {
    if (moved_[value.index]) return moved_[value.index];
    Instruction instruction = body_[value];
    for (Value& operand : instruction.operands) operand = copy(operand);
    if (instruction.op == Op::DrawChance) instruction.operands[1] = threshold_of(group_of_[value]);
    out_.set_line(instruction.line);
    return moved_[value.index] = out_.add(std::move(instruction));
  }

  const Body& body_;
  Simplifier out_;
  std::vector<Literals> conditions_;
  std::vector<Value> moved_;
  std::vector<std::vector<Value>> groups_;  // Of chances that become one.
  std::map<Value, int> group_of_;
  std::vector<int> latest_group_;  // That each value depends on.
};

}  // namespace

Body expand_choices(const Context& context, const Body& body) {
  return rewrite(context, body, [](Simplifier& out, Instruction instruction) {
    const Value value = out.add(std::move(instruction));
    if (out[value].op != Op::DrawBelow) return value;
    const Value stream = out[value].operands[0], n = out[value].operands[1];
    const bool is_few = out.of(n).is_uniform() && out.of(n).range.high <= prelude::most_choices;
    return is_few ? expand_choice(out, stream, out.add(Op::Max, {n, out.integer(1)})) : value;
  });
}

Body mask_chances(const Context& context, const Body& body) {
  return body.has(Op::DrawChance) ? ChanceMasker(context, body).run() : body;
}

}  // namespace gcac::passes
