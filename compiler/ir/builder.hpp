#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/core/program.hpp"

namespace gcac::ir {

// Makes Code. It checks types, and changes nothing: optimising is for the passes.
class Builder {
 public:
  // The program may gain variables and fields while the builder lives.
  explicit Builder(const Program& program) : program_(&program) {}

  Value constant(Type type, Bits bits);
  Value integer(std::int64_t value) { return constant(Type::Int, value); }
  Value boolean(bool value) { return constant(Type::Bool, value); }
  Value convert(Value value, Type type);

  // Any instruction whose type follows from its operands and target.
  Value add(Op op, std::vector<Value> operands = {}, std::int32_t target = -1, std::int64_t immediate = 0);
  // Any instruction. Constant, Convert, Call and Fold bring their type.
  Value add(Instruction instruction);

  // Generated code uses the name. The first one given stays.
  void name(Value value, std::string_view name);

  const Instruction& operator[](Value value) const { return code_[value]; }
  std::optional<Bits> constant_value(Value value) const;
  const Code& code() const { return code_; }
  const Program& program() const { return *program_; }
  Code finish(std::vector<Value> results = {});

  std::int32_t line = 0;  // Given to each new instruction that has none.

 private:
  const Program* program_;
  Code code_;
};

// Makes the code anew. `change` is given each old value, and its instruction with the new operands.
Code rebuilt(const Program& program, const Code& code,
             const std::function<Value(Builder&, Value, Instruction)>& change);

// The type of an instruction whose operands are in `code`. Throws std::logic_error if they do not suit it.
Type type_of(const Program& program, const Code& code, const Instruction& instruction);

}  // namespace gcac::ir
