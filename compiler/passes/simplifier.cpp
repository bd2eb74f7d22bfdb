#include "compiler/passes/simplifier.hpp"

#include <algorithm>
#include <bit>

#include "compiler/passes/displacement.hpp"
#include "runtime/prelude/random.hpp"

namespace gcac::passes {
namespace {

bool commutes(Op op) {
  return op == Op::Add || op == Op::Multiply || op == Op::Min || op == Op::Max || op == Op::And ||
         op == Op::Or || op == Op::Xor || op == Op::Equal || op == Op::NotEqual;
}

}  // namespace

Sum terms_of(const Code& code, Value value) {
  Sum sum;
  std::vector<Sum::Term> waiting = {{value}};
  for (int opened = 0; !waiting.empty();) {
    const auto [next, negated] = waiting.back();
    waiting.pop_back();
    const Instruction& instruction = code[next];
    if (instruction.op == Op::Constant) {
      sum.constant =
          (negated ? prelude::wrapping_subtract : prelude::wrapping_add)(sum.constant, instruction.immediate);
    } else if ((instruction.op == Op::Add || instruction.op == Op::Subtract) && ++opened < 48) {
      waiting.push_back({instruction.operands[1], negated != (instruction.op == Op::Subtract)});
      waiting.push_back({instruction.operands[0], negated});
    } else {
      sum.terms.push_back({next, negated});
    }
  }
  return sum;
}

std::optional<Sum> offset_from_own(const Code& code, Value value, int axis) {
  Sum sum = terms_of(code, value);
  const auto own = std::ranges::find_if(sum.terms, [&](const Sum::Term& term) {
    return !term.negated && code[term.value].op == Op::Coordinate && code[term.value].immediate == axis;
  });
  if (own == sum.terms.end()) return std::nullopt;
  sum.terms.erase(own);
  return sum;
}

Value Simplifier::total(const Sum& sum) {
  Value result = integer(0);
  for (const auto& [value, negated] : sum.terms)
    result = add(negated ? Op::Subtract : Op::Add, {result, value});
  return add(Op::Add, {result, integer(sum.constant)});
}

Value Simplifier::load_near(FieldId field, std::int64_t element, const Coordinates& offset) {
  return add(Op::LoadNear, {integer(offset[0]), integer(offset[1]), integer(offset[2])}, field.index,
             element);
}

Value Simplifier::add(Instruction instruction) {
  instruction.type = ir::type_of(context_.program, code(), instruction);
  std::vector<Value>& operands = instruction.operands;
  // Constants go on the right, and otherwise the older operand on the left.
  if (commutes(instruction.op) && !is_real(code()[operands[0]].type)) {
    const auto rank = [&](Value value) { return std::pair(constant_value(value).has_value(), value); };
    if (rank(operands[1]) < rank(operands[0])) std::swap(operands[0], operands[1]);
  }
  if (instruction.op == Op::WrapUnsigned || instruction.op == Op::WrapSigned) instruction.target = -1;
  const Facts facts = facts_of(context_, grid_, instruction, facts_);
  if (instruction.op == Op::Constant || has_effect(instruction.op))
    return intern(std::move(instruction), facts);
  if (facts.range.low == facts.range.high) return constant(instruction.type, facts.range.low);
  const std::string name = instruction.name;
  Value value = simplify(instruction);
  if (!value) value = intern(std::move(instruction), facts);
  builder_.name(value, name);
  return value;
}

Value Simplifier::intern(Instruction instruction, const Facts& facts) {
  const Op op = instruction.op;
  const bool may_change =
      op == Op::Get && context_.program[instruction.variable()].kind == Variable::Kind::Local;
  if (!has_effect(op) && !may_change) {
    const auto [entry, is_new] = known_.try_emplace(
        Key(op, instruction.type, instruction.target, instruction.immediate, instruction.operands),
        Value{code().size()});
    if (!is_new) return entry->second;
    if (!regions_.empty()) regions_.back().push_back(entry);
  }
  if (op == Op::If || op == Op::Loop) regions_.emplace_back();
  if (op == Op::End) {
    for (const auto entry : regions_.back()) known_.erase(entry);
    regions_.pop_back();
  }
  facts_.push_back(facts);
  return builder_.add(std::move(instruction));
}

Value Simplifier::simplify(const Instruction& instruction) {
  const std::vector<Value>& operands = instruction.operands;
  const bool all_constant =
      std::ranges::all_of(operands, [&](Value value) { return constant_value(value).has_value(); });
  const auto bits = [&](std::size_t n) { return n < operands.size() ? code()[operands[n]].immediate : 0; };
  if (is_arithmetic(instruction.op) && all_constant)
    return constant(instruction.type,
                    evaluate(instruction, code()[operands.back()].type, bits(0), bits(1), bits(2)));
  switch (instruction.op) {
    case Op::Select: return simplify_select(operands[0], operands[1], operands[2]);
    case Op::Bound: return simplify_bound(instruction);
    case Op::Load: return simplify_load(instruction);
    case Op::Shifted:
      return of(operands[3]).is_uniform() || (bits(0) | bits(1) | bits(2)) == 0 ? operands[3] : Value();
    case Op::Get: {
      const Variable& variable = context_.program[instruction.variable()];
      if (variable.kind != Variable::Kind::Constant || !all_constant) return {};
      // Code that can never run may hold any index.
      return constant(instruction.type, variable.values[std::clamp<Bits>(bits(0), 0, variable.length() - 1)]);
    }
    case Op::DrawChance: {
      // A threshold with few binary digits needs only those digits of the draw.
      const auto threshold = constant_value(operands[1]);
      if (!threshold) return {};
      if (*threshold == 0 || *threshold == prelude::certain) return boolean(*threshold != 0);
      const int unused = std::countr_zero(std::uint64_t(*threshold));
      if (unused < 60) return {};
      return add(Op::Less, {add(Op::DrawDigits, {operands[0]}, -1, 64 - unused),
                            integer(std::int64_t(std::uint64_t(*threshold) >> unused))});
    }
    case Op::DrawBelow: {
      const auto n = constant_value(operands[1]);
      if (!n || !prelude::is_few(*n) || !std::has_single_bit(std::uint64_t(*n))) return {};
      return add(Op::DrawDigits, {operands[0]}, -1, std::countr_zero(std::uint64_t(*n)));
    }
    default: break;
  }
  if (!is_arithmetic(instruction.op)) return {};
  const Type type = code()[operands[0]].type;
  if (instruction.op == Op::Convert) return type == instruction.type ? operands[0] : Value();
  if (is_real(type)) return simplify_real(instruction);
  return type == Type::Bool ? simplify_logic(instruction) : simplify_integer(instruction);
}

Value Simplifier::simplify_integer(const Instruction& instruction) {
  const Op op = instruction.op;
  const Value a = instruction.operands[0], b = instruction.operands.back();
  const Range first = of(a).range, second = of(b).range;
  if (op == Op::WrapUnsigned || op == Op::WrapSigned) {
    const auto kind = op == Op::WrapSigned ? ScalarType::Kind::Signed : ScalarType::Kind::Unsigned;
    const Range type = Range::of({kind, int(instruction.immediate)});
    if (first.within(type)) return a;
    return op == Op::WrapUnsigned ? add(Op::And, {a, integer(type.high)}) : Value();
  }
  if (op == Op::ClampIndex && first.within(0, instruction.immediate - 1)) return a;
  if (op == Op::Abs && first.low >= 0) return a;
  if (instruction.operands.size() != 2) return {};
  if ((op == Op::Min || op == Op::Max) && (first.high <= second.low || second.high <= first.low))
    return (first.high <= second.low) == (op == Op::Min) ? a : b;
  if (op == Op::Modulo && first.low >= 0 && first.high < second.low) return a;
  if (a == b && (op == Op::And || op == Op::Or || op == Op::Min || op == Op::Max)) return a;
  if (a == b && (op == Op::Subtract || op == Op::Xor)) return integer(0);
  if (a == b && instruction.type == Type::Bool) return boolean(op == Op::Equal || op == Op::LessEqual);
  const auto right = constant_value(b);
  return right ? simplify_by_constant(op, a, *right) : Value();
}

Value Simplifier::simplify_by_constant(Op op, Value a, std::int64_t constant) {
  const bool is_power_of_two = constant > 0 && std::has_single_bit(std::uint64_t(constant));
  const Range range = of(a).range;
  const Instruction left = code()[a];
  switch (op) {
    case Op::Subtract: return add(Op::Add, {a, integer(prelude::wrapping_negate(constant))});
    case Op::Add:
      if (left.op == Op::Add && constant_value(left.operands[1]))
        return add(Op::Add, {left.operands[0], add(Op::Add, {left.operands[1], integer(constant)})});
      [[fallthrough]];
    case Op::Or:
    case Op::Xor:
    case Op::ShiftLeft:
    case Op::ShiftRight: return constant == 0 ? a : Value();
    case Op::Multiply: return constant == 1 ? a : Value();
    case Op::And: {
      const std::int64_t used = range.low < 0 ? -1 : range.rounded_up().high;
      return (constant & used) == used ? a : Value();
    }
    case Op::FloorDivide:
      return is_power_of_two ? add(Op::ShiftRight, {a, integer(std::countr_zero(std::uint64_t(constant)))})
                             : Value();
    case Op::Modulo: return is_power_of_two ? add(Op::And, {a, integer(constant - 1)}) : Value();
    default: return {};
  }
}

// Only identities that hold for every value, both zeros included.
Value Simplifier::simplify_real(const Instruction& instruction) {
  if (instruction.op == Op::RoundF16) {
    const Instruction& operand = code()[instruction.operands[0]];
    const bool is_cell = operand.op == Op::Load || operand.op == Op::LoadNear;
    if (operand.op == Op::RoundF16 ||
        (is_cell && context_.program[operand.field()].type.kind == ScalarType::Kind::F16))
      return instruction.operands[0];
  }
  if (instruction.operands.size() != 2) return {};
  const Value a = instruction.operands[0], b = instruction.operands[1];
  const auto is = [&](Value value, double number) {
    return constant_value(value) == bits_of(instruction.type, number);
  };
  switch (instruction.op) {
    case Op::Add: return is(a, -0.0) ? b : is(b, -0.0) ? a : Value();
    case Op::Subtract: return is(b, 0) ? a : Value();
    case Op::Multiply:
      if (is(a, -1) || is(b, -1)) return add(Op::Negate, {is(a, -1) ? b : a});
      return is(a, 1) ? b : is(b, 1) ? a : Value();
    case Op::Divide:
      for (int power = 0; power <= 32 && constant_value(b); ++power)
        if (is(b, double(std::int64_t(1) << power))) {
          const Value one = add({Op::Convert, instruction.type, -1, 0, {integer(1)}});
          return add(Op::Multiply, {a, add(Op::Divide, {one, b})});
        }
      return {};
    default: return {};
  }
}

Value Simplifier::simplify_logic(const Instruction& instruction) {
  const Value a = instruction.operands[0], b = instruction.operands.back();
  const auto right = constant_value(b);
  const auto negates = [&](Value one, Value other) {
    return code()[one].op == Op::Not && code()[one].operands[0] == other;
  };
  switch (instruction.op) {
    case Op::Not: return code()[a].op == Op::Not ? code()[a].operands[0] : Value();
    case Op::And:
    case Op::Or: {
      const bool absorbing = instruction.op == Op::Or;
      if (negates(a, b) || negates(b, a) || right == Bits(absorbing)) return boolean(absorbing);
      return a == b || right ? a : Value();
    }
    case Op::Xor:
    case Op::NotEqual:
    case Op::Equal:
      if (!right) return {};
      return (*right != 0) == (instruction.op == Op::Equal) ? a : add(Op::Not, {a});
    default: return {};
  }
}

Value Simplifier::simplify_select(Value condition, Value a, Value b) {
  if (const auto known = constant_value(condition)) return *known ? a : b;
  if (a == b) return a;
  if (code()[condition].op == Op::Not) return select(code()[condition].operands[0], b, a);
  if (code()[a].op == Op::Select && code()[a].operands[0] == condition)
    return select(condition, code()[a].operands[1], b);
  if (code()[b].op == Op::Select && code()[b].operands[0] == condition)
    return select(condition, a, code()[b].operands[2]);
  // The greater of two reals is the lesser of their opposites, so a choice between those takes one
  // comparison.
  const Instruction yes = code()[a], no = code()[b];
  const bool are_extremes =
      (yes.op == Op::Min && no.op == Op::Max) || (yes.op == Op::Max && no.op == Op::Min);
  if (are_extremes && is_real(yes.type) && yes.operands == no.operands) {
    const auto real = [&](int number) {
      return add({Op::Convert, yes.type, -1, 0, {integer(yes.op == Op::Min ? number : -number)}});
    };
    const Value plus = real(1), minus = real(-1), sign = select(condition, plus, minus);
    const Value first = add(Op::Multiply, {yes.operands[0], sign}),
                second = add(Op::Multiply, {yes.operands[1], sign});
    return select(add(Op::Less, {second, first}), yes.operands[1], yes.operands[0]);
  }
  if (yes.type != Type::Bool) return {};
  if (const auto known = constant_value(a); known || a == condition)
    return known == 0 ? add(Op::And, {add(Op::Not, {condition}), b}) : add(Op::Or, {condition, b});
  if (const auto known = constant_value(b); known || b == condition)
    return known == 1 ? add(Op::Or, {add(Op::Not, {condition}), a}) : add(Op::And, {condition, a});
  return {};
}

Value Simplifier::simplify_bound(const Instruction& instruction) {
  const int axis = int(instruction.immediate);
  const Value position = instruction.operands[0];
  const Grid& grid = context_.program[instruction.grid()];
  const bool is_alike = grid_ && context_.domain(instruction.grid()) == context_.domain(grid_);
  if (is_alike && instruction.grid() != grid_ &&
      grid.boundaries[axis] == context_.program[grid_].boundaries[axis])
    return add(Op::Bound, {position}, grid_.index, axis);
  const Instruction& source = code()[position];
  if (source.op == Op::Bound && source.immediate == axis &&
      context_.has_same_extent(source.grid(), instruction.grid(), axis))
    return position;
  if (const Value displaced = as_displacement(*this, instruction.grid(), axis, position))
    return add(Op::Bound, {displaced}, instruction.target, axis);
  const auto is_same_bound = [&](Value value) {
    return code()[value].op == Op::Bound && code()[value].target == instruction.target &&
           code()[value].immediate == axis;
  };
  const bool is_own = code()[position].op == Op::Coordinate && code()[position].immediate == axis &&
                      context_.has_same_extent(instruction.grid(), grid_, axis);
  if (grid.boundaries[axis] == Boundary::Fixed || is_own ||
      of(position).range.within(0, context_.variables[grid.extents[axis].index].low - 1))
    return position;
  // Wrapping twice is wrapping once.
  if (grid.boundaries[axis] != Boundary::Wrap || !of(position).range.within(-max_cells, max_cells)) return {};
  Sum sum = terms_of(code(), position);
  for (Sum::Term& term : sum.terms) {
    if (!is_same_bound(term.value)) continue;
    term.value = code()[term.value].operands[0];
    if (of(term.value).range.within(-max_cells, max_cells))
      return add(Op::Bound, {total(sum)}, instruction.target, axis);
    break;
  }
  return {};
}

std::optional<Value> Simplifier::offset_of(GridId target, Value coordinate, int axis) {
  if (context_.domain(target) != context_.domain(grid_)) return std::nullopt;
  const Grid& grid = context_.program[grid_];
  const Instruction instruction = code()[coordinate];
  const bool has_own_boundary = context_.program[target].boundaries[axis] == grid.boundaries[axis];
  // An axis of one cell has the constant 0 for its coordinate.
  const std::int64_t farthest = has_own_boundary ? max_near_offset : 0;
  if (context_.variables[grid.extents[axis].index].high == 1 &&
      of(coordinate).range.within(-farthest, farthest))
    return coordinate;
  const bool is_bound =
      instruction.op == Op::Bound && instruction.grid() == grid_ && instruction.immediate == axis;
  if (!is_bound && instruction.op != Op::Coordinate &&
      !(has_own_boundary && grid.boundaries[axis] == Boundary::Fixed))
    return std::nullopt;
  const auto sum = offset_from_own(code(), is_bound ? instruction.operands[0] : coordinate, axis);
  if (!sum) return std::nullopt;
  const Value offset = total(*sum);
  if (!of(offset).range.within(-max_near_offset, max_near_offset)) return std::nullopt;
  return offset;
}

Value Simplifier::simplify_load(const Instruction& instruction) {
  const auto element = constant_value(instruction.operands[0]);
  if (!element) return {};
  Coordinates offset = {};
  for (int axis = 0; axis < 3; ++axis) {
    const auto along =
        offset_of(context_.program[instruction.field()].grid, instruction.operands[1 + axis], axis);
    if (!along || !constant_value(*along)) return {};
    offset[axis] = *constant_value(*along);
  }
  const std::int64_t last = context_.program[instruction.field()].length() - 1;
  return load_near(instruction.field(), std::clamp<Bits>(*element, 0, last), offset);
}

Body Simplifier::finish(const std::vector<Value>& results) {
  std::vector<Value> roots = results;
  for (Value at{0}; at.index < code().size(); ++at.index)
    if (has_effect(code()[at].op)) roots.push_back(at);
  std::vector<Value> origins;
  Body body{grid_, slice(code(), roots, &origins)};
  body.code.results.resize(results.size());
  for (const Value origin : origins) body.facts.push_back(of(origin));
  return body;
}

Body rewrite(const Context& context, const Body& body,
             const std::function<Value(Simplifier&, Instruction)>& change) {
  Simplifier out(context, body.grid);
  std::vector<Value> moved;
  for (Instruction instruction : body.code.instructions) {
    for (Value& operand : instruction.operands) operand = moved[operand.index];
    out.set_line(instruction.line);
    moved.push_back(change(out, std::move(instruction)));
  }
  std::vector<Value> results = body.code.results;
  for (Value& result : results) result = moved[result.index];
  return out.finish(results);
}

Code slice(const Code& code, const std::vector<Value>& roots, std::vector<Value>* origins) {
  std::vector<bool> needed(code.size());
  for (const Value root : roots) needed[root.index] = true;
  for (std::int32_t at = code.size() - 1; at >= 0; --at)
    if (needed[at])
      for (const Value operand : code.instructions[at].operands) needed[operand.index] = true;
  Code part;
  std::vector<Value> moved(code.size());
  for (std::int32_t at = 0; at < code.size(); ++at) {
    if (!needed[at]) continue;
    moved[at] = {part.size()};
    part.instructions.push_back(code.instructions[at]);
    for (Value& operand : part.instructions.back().operands) operand = moved[operand.index];
    if (origins != nullptr) origins->push_back({at});
  }
  for (const Value root : roots) part.results.push_back(moved[root.index]);
  return part;
}

}  // namespace gcac::passes
