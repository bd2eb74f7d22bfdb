#include "compiler/passes/facts.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "compiler/passes/intervals.hpp"
#include "runtime/prelude/random.hpp"

namespace gcac::passes {
namespace {

using Wide = __int128;

// The least range that holds the values, or the full one if any of them wraps.
Range spanning(std::initializer_list<Wide> values) {
  const Wide low = std::min(values), high = std::max(values);
  if (low <= Range().low || high >= Range().high) return {};
  return {std::int64_t(low), std::int64_t(high)};
}

Range product(const Range& a, const Range& b) {
  return spanning({Wide(a.low) * b.low, Wide(a.low) * b.high, Wide(a.high) * b.low, Wide(a.high) * b.high});
}

Range quotient(const Range& a, const Range& b) {
  if (b.low == 0) return spanning({0, a.low, a.high});
  if (b.low < 0) return spanning({0, a.low, a.high, -Wide(a.low), -Wide(a.high)});
  const auto down = [](Wide top, Wide bottom) { return top / bottom - (top % bottom < 0); };
  return spanning({down(a.low, b.low), down(a.low, b.high), down(a.high, b.low), down(a.high, b.high)});
}

Range bitwise(Op op, const Range& a, const Range& b) {
  if (op == Op::And && (a.low >= 0 || b.low >= 0))
    return {0, std::min(a.low >= 0 ? a.high : Range().high, b.low >= 0 ? b.high : Range().high)};
  return a.joined(b).rounded_up();
}

Range arithmetic_range(const Instruction& instruction, const Range& a, const Range& b, const Range& c) {
  const auto kept_or = [&](const Range& type) { return a.within(type) ? a : type; };
  const int width = int(instruction.immediate);
  switch (instruction.op) {
    case Op::Add: return spanning({Wide(a.low) + b.low, Wide(a.high) + b.high});
    case Op::Subtract: return spanning({Wide(a.low) - b.high, Wide(a.high) - b.low});
    case Op::Multiply: return product(a, b);
    case Op::FloorDivide: return quotient(a, b);
    case Op::Modulo:
      if (a.low >= 0 && b.low >= 0) return {0, std::max<std::int64_t>(0, std::min(a.high, b.high - 1))};
      return {b.low < 0 ? b.low + 1 : 0, b.high > 0 ? b.high - 1 : 0};
    case Op::Negate: return spanning({-Wide(a.low), -Wide(a.high)});
    case Op::Abs: return spanning({0, std::max(-Wide(a.low), Wide(a.high))});
    case Op::Min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::Max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::And:
    case Op::Or:
    case Op::Xor: return bitwise(instruction.op, a, b);
    case Op::Not: return {~a.high, ~a.low};
    case Op::ShiftLeft:
      return b.within(0, 62) ? product(a, {std::int64_t(1) << b.low, std::int64_t(1) << b.high}) : Range();
    case Op::ShiftRight: {
      const Range count = b.within(0, 63) ? b : Range{0, 63};
      return {std::min(a.low >> count.low, a.low >> count.high),
              std::max(a.high >> count.low, a.high >> count.high)};
    }
    case Op::Popcount: return {0, a.low >= 0 ? a.bits() : 64};
    case Op::IntegerLog2: return {-1, a.high > 0 ? Range{0, a.high}.bits() - 1 : -1};
    case Op::Select: return b.joined(c);
    case Op::WrapUnsigned: return kept_or(Range::of({ScalarType::Kind::Unsigned, width}));
    case Op::WrapSigned: return kept_or(Range::of({ScalarType::Kind::Signed, width}));
    case Op::ClampIndex: {
      const auto clamped = [&](std::int64_t end) {
        return std::clamp<std::int64_t>(end, 0, instruction.immediate - 1);
      };
      return {clamped(a.low), clamped(a.high)};
    }
    case Op::Rgb:
    case Op::Hsv:
    case Op::Viridis: return {0, 0xFFFFFF};
    case Op::DrawBelow: return {0, std::clamp<std::int64_t>(b.high, 1, prelude::most_choices) - 1};
    case Op::WordsBelow: return {0, std::max<std::int64_t>(b.high, 1) - 1};
    default: return {};
  }
}

Range truth_range(Op op, const Range& a, const Range& b) {
  const bool apart = a.high < b.low || b.high < a.low;
  switch (op) {
    case Op::Equal: return {0, !apart};
    case Op::NotEqual: return {apart, 1};
    case Op::Less: return {a.high < b.low, a.low < b.high};
    case Op::LessEqual: return {a.high <= b.low, a.low <= b.high};
    default: return {0, 1};
  }
}

Range range_of(const Context& context, GridId grid, const Instruction& instruction,
               const std::vector<Facts>& known) {
  if (instruction.type != Type::Int && instruction.type != Type::Bool) return {};
  const auto operand = [&](std::size_t n) {
    return n < instruction.operands.size() ? known[instruction.operands[n].index].range : Range();
  };
  const auto along_axis = [&](GridId of) {
    const Range extent = context.variables[context.program[of].extents[instruction.immediate].index];
    return Range{0, std::clamp<std::int64_t>(extent.high, 1, max_extent) - 1};
  };
  if (instruction.op == Op::Constant) return {instruction.immediate, instruction.immediate};
  if (instruction.type == Type::Bool) return truth_range(instruction.op, operand(0), operand(1));
  switch (instruction.op) {
    case Op::Generation: return {0, max_generation};
    case Op::Coordinate: return along_axis(grid);
    case Op::Bound:
      if (context.program[instruction.grid()].boundaries[instruction.immediate] == Boundary::Fixed)
        return operand(0);
      return along_axis(instruction.grid());
    case Op::DrawDigits:
      return instruction.immediate == 64
                 ? Range()
                 : Range::of({ScalarType::Kind::Unsigned, int(instruction.immediate)});
    case Op::Load:
    case Op::LoadNear: return context.fields[instruction.target];
    case Op::Shifted: return operand(3);
    case Op::Convert:
      if (const auto& real = known[instruction.operands[0].index].interval)
        return spanning({prelude::to_integer(real->low), prelude::to_integer(real->high)});
      return operand(0);
    case Op::Get: return context.variables[instruction.target];
    case Op::Loop: return {operand(0).low, std::max(operand(0).low, operand(1).high)};
    default: return arithmetic_range(instruction, operand(0), operand(1), operand(2));
  }
}

std::uint8_t own_dependence(const Context& context, const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Generation:
    case Op::Ordinal: return OnTime;
    case Op::Coordinate: return OnX << instruction.immediate;
    case Op::LoadNear: return context.uniform_fields[instruction.target] ? OnTime : OnCells;
    case Op::Get:
      switch (context.program[instruction.variable()].kind) {
        case Variable::Kind::Local: return OnCells;
        case Variable::Kind::Central:
        case Variable::Kind::Control: return OnTime;
        default: return 0;
      }
    case Op::Bound: return 0;
    default: return instruction.op >= Op::DrawChance ? OnCells : 0;
  }
}

Range declared_range(const Variable& variable) {
  if (variable.kind != Variable::Kind::Constant || is_real(variable.type.computed()) ||
      variable.values.empty())
    return Range::of(variable.type);
  const auto [low, high] = std::ranges::minmax(variable.values);
  return {low, high};
}

// A variable holds only what the instructions that set it can give it. Parameters and
// central variables are left out, since users and checkpoints set them too.
void narrow_control_variables(Context& context) {
  const Program& program = context.program;
  const auto codes = control_codes(program);
  context.set_by_control.clear();
  if (context.program.plane)
    for (const FieldId position : context.program.plane->positions)
      if (position) context.set_by_control[position] = {};
  std::vector<int> sets(program.variables.size());
  std::map<VariableId, Range> given;
  for (const Code* code : codes)
    for (const Instruction& instruction : code->instructions)
      if (instruction.op == Op::Set) ++sets[instruction.target];
  for (const Code* code : codes) {
    std::vector<Facts> facts;
    for (const Instruction& instruction : code->instructions) {
      facts.push_back(facts_of(context, {}, instruction, facts));
      if (instruction.op == Op::LinkWrite) {
        const Range written = facts[instruction.operands.back().index].range;
        Range& all = context.set_by_control.try_emplace(instruction.field(), written).first->second;
        all = all.joined(written);
      }
      if (instruction.op != Op::Set) continue;
      const Range latest = facts[instruction.operands[1].index].range;
      Range& value = given.try_emplace(instruction.variable(), latest).first->second;
      value = value.joined(latest);
      if (--sets[instruction.target] > 0) continue;
      const Variable& variable = program[instruction.variable()];
      const bool is_ours =
          variable.kind == Variable::Kind::Control || variable.kind == Variable::Kind::Derived;
      if (is_ours && variable.shape.empty() && value.within(context.variables[instruction.target]))
        context.variables[instruction.target] = value;
    }
  }
}

// Numbers the extents so that those with the same formula in the parameters get the same number.
std::vector<Value> number_extents(const Program& program) {
  using Formula = std::tuple<Op, Type, std::int32_t, std::int64_t, std::vector<Value>>;
  std::map<Formula, Value> known;
  const auto number = [&](const Formula& formula) {
    return known.try_emplace(formula, Value{int(known.size())}).first->second;
  };
  std::map<VariableId, Value> derived;
  const auto of_variable = [&](VariableId id) {
    if (program[id].kind == Variable::Kind::Constant)
      return number({Op::Constant, program[id].type.computed(), -1, program[id].values[0], {}});
    return derived.contains(id) ? derived[id] : number({Op::Get, Type::Void, id.index, 0, {}});
  };
  std::vector<Value> numbers;
  int open_regions = 0;
  for (Instruction one : program.setup.instructions) {
    for (Value& operand : one.operands) operand = numbers[operand.index];
    open_regions += int(opens_region(one.op)) - int(one.op == Op::End);
    const bool is_access = (one.op == Op::Get || one.op == Op::Set) && program[one.variable()].shape.empty();
    const Variable::Kind kind = is_access ? program[one.variable()].kind : Variable::Kind::Local;
    if (one.op == Op::Set && kind == Variable::Kind::Derived && open_regions == 0)
      derived[one.variable()] = one.operands[1];
    else if (one.op == Op::Set)
      derived.erase(one.variable());
    if (one.op == Op::Get && kind <= Variable::Kind::Derived)
      numbers.push_back(of_variable(one.variable()));
    else if (one.op == Op::Constant || is_arithmetic(one.op))
      numbers.push_back(number({one.op, one.type, one.target, one.immediate, one.operands}));
    else
      numbers.push_back(number({Op::End, Type::Void, -1, std::ssize(numbers), {}}));
  }
  std::vector<Value> extents;
  for (const Grid& grid : program.grids)
    for (const VariableId extent : grid.extents) extents.push_back(of_variable(extent));
  return extents;
}

}  // namespace

Range Range::of(const ScalarType& type) {
  return is_real(type.computed()) ? Range() : Range{type.lowest(), type.highest()};
}

int Range::bits() const {
  if (low >= 0) return int(std::bit_width(std::uint64_t(high)));
  return 1 + int(std::bit_width(std::uint64_t(std::max(~low, high))));
}

Range Range::rounded_up() const {
  if (bits() == 0) return *this;
  return of(type());
}

Context::Context(const Program& declared)
    : program(declared),
      unit_fields(declared.fields.size()),
      uniform_fields(declared.fields.size()),
      odd_fields(declared.fields.size()),
      extent_numbers_(number_extents(declared)) {
  for (GridId grid{0}; grid.index < std::ssize(program.grids); ++grid.index) {
    const auto is_alike = [&](GridId other) {
      return program[other].rank == program[grid].rank && has_same_extent(other, grid, 0) &&
             has_same_extent(other, grid, 1) && has_same_extent(other, grid, 2);
    };
    domains_.push_back({0});
    while (!is_alike(domains_.back())) ++domains_.back().index;
  }
  for (const Variable& variable : program.variables) variables.push_back(declared_range(variable));
  for (const Field& field : program.fields) fields.push_back(Range::of(field.type));
  narrow_control_variables(*this);
  // A run with a bad extent never starts. A view's extents are checked later, and only if it is drawn.
  for (const Grid& grid : program.grids)
    for (const VariableId extent : grid.extents)
      if (Range& range = variables[extent.index]; !grid.is_view)
        range = {std::clamp<std::int64_t>(range.low, 1, max_extent),
                 std::clamp<std::int64_t>(range.high, 1, max_extent)};
}

void Context::assume(std::vector<ParameterRange> parameters) {
  for (const auto& [id, low, high] : parameters) variables[id.index] = {low, high};
  assumed_parameters = std::move(parameters);
  narrow_control_variables(*this);
}

VariableId Context::add_variable(Variable variable) {
  variables.push_back(declared_range(variable));
  program.variables.push_back(std::move(variable));
  return {std::int32_t(variables.size()) - 1};
}

bool Context::has_same_extent(GridId a, GridId b, int axis) const {
  return extent_numbers_[3 * a.index + axis] == extent_numbers_[3 * b.index + axis];
}

bool Body::has(Op op) const { return code.has(op); }

Coordinates Body::offset(const Instruction& load) const {
  return {code[load.operands[0]].immediate, code[load.operands[1]].immediate,
          code[load.operands[2]].immediate};
}

Facts facts_of(const Context& context, GridId grid, const Instruction& instruction,
               const std::vector<Facts>& known) {
  Facts facts{range_of(context, grid, instruction, known), own_dependence(context, instruction),
              interval_of(instruction, known)};
  for (const Value operand : instruction.operands) facts.depends |= known[operand.index].depends;
  return facts;
}

std::vector<Facts> facts_of(const Context& context, GridId grid, const Code& code) {
  std::vector<Facts> facts;
  facts.reserve(code.size());
  for (const Instruction& one : code.instructions) facts.push_back(facts_of(context, grid, one, facts));
  return facts;
}

}  // namespace gcac::passes
