// What a draw is made of depends on how it is used, which shows only when all code is there. Lowering takes
// every uniform() and random(n) from words, and this moves those that it can to digits. See docs/random.md.

#include <algorithm>
#include <numeric>

#include "compiler/ir/influence.hpp"
#include "compiler/sema/lower.hpp"
#include "runtime/prelude/random.hpp"

namespace gcac::sema {
namespace {

bool has_role(const Instruction& instruction, Conversion role) {
  return instruction.op == Op::Convert && instruction.target == std::int32_t(role);
}

// Follows each uniform() through variables and conversions. All that can stand in one place form a group,
// which moves to digits as a whole or not at all.
class Uniforms {
 public:
  explicit Uniforms(const ir::Unit& unit) : program_(unit.program) {
    std::size_t count = program_.variables.size();
    for (const Code* code : ir::all_codes(unit))
      first_node_[code] = std::exchange(count, count + code->size());
    parents_.resize(count);
    std::iota(parents_.begin(), parents_.end(), 0);
    groups_.resize(count);
    for (const Code* code : ir::all_codes(unit)) join_copies(*code);
    for (VariableId id{0}; id.index < std::ssize(program_.variables); ++id.index)
      group(id.index).has_other_use |= !is_plain(program_[id]);
    for (const Code* code : control_codes(program_)) survey(*code, false);
    for (const ir::Rule& rule : unit.rules) survey(rule.body, true);
    // Two draws that meet in a comparison stay as they are, unless one of them does so anyway.
    std::vector<std::size_t> rivals;
    for (const auto& [a, b] : comparisons_)
      if (group(a).is_digits() && group(b).is_digits()) rivals.insert(rivals.end(), {a, b});
    for (const std::size_t node : rivals) group(node).has_other_use = true;
  }

  struct Group {
    bool has_draw = false, has_other_use = false;
    // A rule cannot draw as the control code's cell, so such a group holds the digits, and not their stream.
    bool is_handed_to_rule = false;

    bool is_digits() const { return has_draw && !has_other_use; }
  };

  const Group& of(VariableId variable) { return group(variable.index); }
  const Group& of(const Code& code, Value value) { return group(node(code, value)); }

 private:
  static bool is_plain(const Variable& variable) {
    return variable.shape.empty() &&
           (variable.kind == Variable::Kind::Local || variable.kind == Variable::Kind::Control);
  }
  static bool is_copy(const Code& code, const Instruction& instruction) {
    return instruction.op == Op::Convert && !has_role(instruction, Conversion::Cast) &&
           is_real(instruction.type) && is_real(code[instruction.operands[0]].type);
  }

  std::size_t node(const Code& code, Value value) const { return first_node_.at(&code) + value.index; }
  std::size_t root(std::size_t node) {
    while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
    return node;
  }
  Group& group(std::size_t node) { return groups_[root(node)]; }
  void join(std::size_t a, std::size_t b) { parents_[root(a)] = root(b); }

  void join_copies(const Code& code) {
    for (Value at{0}; at.index < code.size(); ++at.index) {
      const Instruction& instruction = code[at];
      if (instruction.op == Op::Get) join(node(code, at), instruction.target);
      if (instruction.op == Op::Set) join(node(code, instruction.operands[1]), instruction.target);
      if (is_copy(code, instruction)) join(node(code, at), node(code, instruction.operands[0]));
    }
  }

  void survey(const Code& code, bool is_rule) {
    for (Value at{0}; at.index < code.size(); ++at.index) {
      const Instruction& instruction = code[at];
      const std::vector<Value>& operands = instruction.operands;
      Group& own = group(node(code, at));
      if (instruction.op == Op::WordsUniform)
        own.has_draw = true;
      else if (instruction.op == Op::Get)
        own.is_handed_to_rule |= is_rule && program_[instruction.variable()].kind == Variable::Kind::Control;
      else if (!is_copy(code, instruction))
        own.has_other_use = true;
      if (is_comparison(instruction.op))
        comparisons_.emplace_back(node(code, operands[0]), node(code, operands[1]));
      else if (instruction.op != Op::Set && !is_copy(code, instruction))
        for (const Value operand : operands) group(node(code, operand)).has_other_use = true;
    }
    for (const Value result : code.results) group(node(code, result)).has_other_use = true;
  }

  const Program& program_;
  std::map<const Code*, std::size_t> first_node_;  // The variables come first.
  std::vector<std::size_t> parents_;
  std::vector<Group> groups_;
  std::vector<std::pair<std::size_t, std::size_t>> comparisons_;
};

// Whether a draw is below a probability.
Value is_below(ir::Builder& out, Value draw, bool holds_digits, Value probability) {
  const Value threshold = out.add(Op::Threshold, {probability});
  if (!holds_digits) return out.add(Op::DrawChance, {draw, threshold});
  const auto in_signed_order = [&](Value digits) {
    return out.add(Op::Xor, {digits, out.integer(INT64_MIN)});
  };
  const Value is_certain = out.add(Op::Equal, {threshold, out.integer(prelude::certain)});
  const Value left = in_signed_order(draw), right = in_signed_order(threshold);
  return out.add(Op::Or, {is_certain, out.add(Op::Less, {left, right})});
}

// A real number with endless random digits equals no other, so `<=` is `<`.
Value compare_digits(ir::Builder& out, Op op, Value draw, bool holds_digits, Value other,
                     bool draw_is_first) {
  if (op == Op::Equal || op == Op::NotEqual) return out.boolean(op == Op::NotEqual);
  const Value probability = out.convert(other, Type::F64);
  const Value below = is_below(out, draw, holds_digits, probability);
  if (draw_is_first) return below;
  const Value is_number = out.add(Op::Equal, {probability, probability});
  return out.add(Op::And, {is_number, out.add(Op::Not, {below})});
}

Code with_uniforms_in_digits(const Program& program, Uniforms& uniforms, const Code& code) {
  std::vector<Value> moved;
  const auto change = [&](ir::Builder& out, Value at, Instruction instruction) {
    const std::vector<Value>& old = code[at].operands;
    const std::vector<Value>& operands = instruction.operands;
    // The words of a uniform() come just before it.
    if (instruction.op == Op::DrawWords && code[{at.index + 1}].op == Op::WordsUniform)
      if (const auto& group = uniforms.of(code, {at.index + 1}); group.is_digits())
        return group.is_handed_to_rule ? out.add(Op::DrawDigits, operands, -1, 64) : operands[0];
    if (instruction.op != Op::Get && uniforms.of(code, at).is_digits()) return operands[0];
    for (std::size_t side = 0; side < 2 && is_comparison(instruction.op); ++side) {
      const auto& group = uniforms.of(code, old[side]);
      if (!group.is_digits()) continue;
      // As for chance(), the probability is not rounded to f32.
      const Instruction& other = code[old[1 - side]];
      const Value exact =
          has_role(other, Conversion::ForComparison) ? moved[other.operands[0].index] : operands[1 - side];
      return compare_digits(out, instruction.op, operands[side], group.is_handed_to_rule, exact, side == 0);
    }
    if (instruction.op != Op::Convert) return out.add(std::move(instruction));
    const Value converted = out.convert(operands[0], instruction.type);
    out.name(converted, instruction.name);
    return converted;
  };
  return ir::rebuilt(program, code, [&](ir::Builder& out, Value at, Instruction instruction) {
    return moved.emplace_back(change(out, at, std::move(instruction)));
  });
}

void move_uniforms(ir::Unit& unit) {
  Uniforms uniforms(unit);
  for (VariableId id{0}; id.index < std::ssize(unit.program.variables); ++id.index)
    if (uniforms.of(id).is_digits()) unit.program.variables[id.index].type = ScalarType::of(Type::Int);
  for (Code* code : ir::all_codes(unit)) *code = with_uniforms_in_digits(unit.program, uniforms, *code);
}

// `choice` is the WordsBelow of a random(n).
Value choose_by_digits(ir::Builder& out, const Instruction& choice) {
  const Value words = choice.operands[0], stream = out[words].operands[0], n = choice.operands[1];
  if (const auto known = out.constant_value(n))
    return prelude::is_few(*known) ? out.add(Op::DrawBelow, {stream, n}) : out.add(choice);
  const Value is_few = out.add(Op::LessEqual, {n, out.integer(prelude::most_choices)});
  const Value by_digits = out.add(Op::DrawBelow, {stream, n}), by_words = out.add(choice);
  return out.add(Op::Select, {is_few, by_digits, by_words});
}

void move_choices(ir::Unit& unit) {
  const Program& program = unit.program;
  ir::Influence changing(unit, [&](const Code& /*code*/, const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::Get) return program[instruction.variable()].kind == Variable::Kind::Central;
    return op == Op::Generation || (op >= Op::Loaded && op <= Op::DrawWords) || op == Op::Load ||
           op == Op::Call || op == Op::Fold || op == Op::Loop;
  });
  changing.follow(program.init);
  changing.follow(program.step);
  for (Code* code : ir::all_codes(unit)) {
    if (!code->has(Op::WordsBelow)) continue;
    *code = ir::rebuilt(program, *code, [&](ir::Builder& out, Value at, Instruction instruction) {
      if (instruction.op != Op::WordsBelow || changing.reaches(*code, (*code)[at].operands[1]))
        return out.add(std::move(instruction));
      return choose_by_digits(out, instruction);
    });
  }
}

}  // namespace

void draw_from_digits(ir::Unit& unit) {
  move_uniforms(unit);
  move_choices(unit);
}

}  // namespace gcac::sema
