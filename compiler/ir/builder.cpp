#include "compiler/ir/builder.hpp"

#include <algorithm>
#include <utility>

#include "runtime/support/error.hpp"

namespace gcac::ir {
namespace {

class TypeCheck {
 public:
  TypeCheck(const Program& program, const Code& code, const Instruction& instruction)
      : program_(program), instruction_(instruction) {
    for (const Value operand : instruction.operands) {
      expect(operand && operand.index < code.size());
      types_.push_back(code[operand].type);
    }
  }

  Type result() const {
    using enum Type;
    switch (instruction_.op) {
      case Op::Constant:
      case Op::Fold: return takes({}, own_type());
      case Op::Call: return own_type();
      case Op::Add:
      case Op::Subtract:
      case Op::Multiply:
      case Op::Min:
      case Op::Max: return same(2, {Int, F32, F64});
      case Op::Negate:
      case Op::Abs: return same(1, {Int, F32, F64});
      case Op::Divide:
      case Op::Pow:
      case Op::Atan2: return same(2, {F32, F64});
      case Op::Fma: return same(3, {F32, F64});
      case Op::RoundF16: return same(1, {F32});
      case Op::Sqrt:
      case Op::Floor:
      case Op::Ceil:
      case Op::Round:
      case Op::Exp:
      case Op::Log:
      case Op::Log2:
      case Op::Sin:
      case Op::Cos:
      case Op::Tan:
      case Op::Tanh: return same(1, {F32, F64});
      case Op::FloorDivide:
      case Op::Modulo:
      case Op::ShiftLeft:
      case Op::ShiftRight:
      case Op::Substream:
      case Op::DrawBelow:
      case Op::WordsBelow: return same(2, {Int});
      case Op::Popcount:
      case Op::IntegerLog2:
      case Op::WrapUnsigned:
      case Op::WrapSigned:
      case Op::ClampIndex:
      case Op::DrawDigits:
      case Op::DrawWords:
      case Op::Bound: return same(1, {Int});
      case Op::And:
      case Op::Or:
      case Op::Xor: return same(2, {Bool, Int});
      case Op::Not: return same(1, {Bool, Int});
      case Op::Equal:
      case Op::NotEqual: same(2, {Bool, Int, F32, F64}); return Bool;
      case Op::Less:
      case Op::LessEqual: same(2, {Int, F32, F64}); return Bool;
      case Op::Select: expect(types_.size() == 3); return takes({Bool, types_[1], types_[1]}, types_[1]);
      case Op::Convert:
        expect(own_type() != Bool && (same(1, {Bool, Int, F32, F64}) != Bool || own_type() == Int));
        return own_type();
      case Op::Rgb:
      case Op::Hsv: return takes({F32, F32, F32}, Int);
      case Op::Viridis: return takes({F32}, Int);
      case Op::Threshold: return takes({F64}, Int);
      case Op::WordsUniform:
      case Op::WordsNormal: return takes({Int}, F32);
      case Op::Seed:
      case Op::Generation:
      case Op::Ordinal:
      case Op::Length:
      case Op::Coordinate: return takes({}, Int);
      case Op::Given:

      case Op::Loaded: return takes({}, Bool);
      case Op::DrawChance: return takes({Int, Int}, Bool);
      case Op::Load: return takes({Int, Int, Int, Int}, field_type());
      case Op::LoadNear: return takes({Int, Int, Int}, field_type());
      case Op::Shifted: return takes({Int, Int, Int, types_.at(3)}, types_.at(3));
      case Op::Get: return takes({Int}, variable_type());
      case Op::Set: return takes({Int, variable_type()}, Void);
      case Op::Store: return takes({Int, field_type()}, Void);
      case Op::LinkWrite:
        if (Combine(instruction_.immediate) != Combine::AddReal)
          return takes({Int, Int, Int, Int, field_type()}, Void);
        return takes({Int, Int, Int, Int, types_.at(4) == F32 ? F32 : F64}, Void);
      case Op::Print: return Void;
      case Op::Require:
      case Op::If: return takes({Bool}, Void);
      case Op::Bin:
      case Op::Loop: return takes({Int, Int}, Int);
      case Op::Foreach:
      case Op::Collect:
      case Op::Trace:
      case Op::Stop:
      case Op::Else:
      case Op::Block:
      case Op::Exit:
      case Op::End: return takes({}, Void);
    }
    return Void;
  }

 private:
  void expect(bool holds) const {
    if (!holds)
      throw std::logic_error(
          formatted("ill-typed {} from line {}", name_of(instruction_.op), instruction_.line));
  }
  Type takes(std::initializer_list<Type> operands, Type type) const {
    expect(std::ranges::equal(operands, types_));
    return type;
  }
  Type same(std::size_t count, std::initializer_list<Type> allowed) const {
    expect(types_.size() == count && std::size_t(std::ranges::count(types_, types_[0])) == count);
    expect(std::ranges::count(allowed, types_[0]) == 1);
    return types_[0];
  }
  Type own_type() const {
    expect(instruction_.type != Type::Void);
    return instruction_.type;
  }
  Type field_type() const { return program_.fields.at(instruction_.target).type.computed(); }
  Type variable_type() const { return program_.variables.at(instruction_.target).type.computed(); }

  const Program& program_;
  const Instruction& instruction_;
  std::vector<Type> types_;
};

}  // namespace

Type type_of(const Program& program, const Code& code, const Instruction& instruction) {
  return TypeCheck(program, code, instruction).result();
}

Value Builder::constant(Type type, Bits bits) { return add({Op::Constant, type, -1, bits}); }

Value Builder::convert(Value value, Type type) {
  if (code_[value].type == type) return value;
  if (code_[value].type == Type::Bool && type != Type::Int) value = convert(value, Type::Int);
  return add({Op::Convert, type, -1, 0, {value}});
}

Value Builder::add(Op op, std::vector<Value> operands, std::int32_t target, std::int64_t immediate) {
  return add({op, Type::Void, target, immediate, std::move(operands)});
}

Value Builder::add(Instruction instruction) {
  if (instruction.line == 0) instruction.line = line;
  instruction.type = type_of(*program_, code_, instruction);
  code_.instructions.push_back(std::move(instruction));
  return {code_.size() - 1};
}

void Builder::name(Value value, std::string_view name) {
  std::string& current = code_.instructions[value.index].name;
  if (current.empty()) current = name;
}

std::optional<Bits> Builder::constant_value(Value value) const {
  if (code_[value].op != Op::Constant) return std::nullopt;
  return code_[value].immediate;
}

Code rebuilt(const Program& program, const Code& code,
             const std::function<Value(Builder&, Value, Instruction)>& change) {
  Builder out(program);
  std::vector<Value> moved;
  for (Value at{0}; at.index < code.size(); ++at.index) {
    Instruction instruction = code[at];
    for (Value& operand : instruction.operands) operand = moved[operand.index];
    out.line = instruction.line;
    moved.push_back(change(out, at, std::move(instruction)));
  }
  std::vector<Value> results = code.results;
  for (Value& result : results) result = moved[result.index];
  return out.finish(std::move(results));
}

Code Builder::finish(std::vector<Value> results) {
  code_.results = std::move(results);
  return std::exchange(code_, {});
}

}  // namespace gcac::ir
