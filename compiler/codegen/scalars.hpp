#pragma once

// The one emitter of a rule's arithmetic, for both targets and every strategy. An instruction is a line.

#include <functional>
#include <string>
#include <vector>

#include "compiler/codegen/writer.hpp"
#include "compiler/ir/unit.hpp"
#include "compiler/passes/facts.hpp"

namespace gcac::codegen {

// The narrowest type that arithmetic on a value can be done in.
std::string value_type(Type type, const passes::Range& range);
// The type of a field's cells, or a table's entries, in memory.
std::string stored_type(const ScalarType& type);
// The type of a local, or of its elements.
std::string local_type(const Variable& variable);
std::string variable_name(const Program& program, VariableId id);
// What a Store that goes straight to memory needs: an f16 is rounded on the way.
Value stored_value(const Program& program, const passes::Body& body, const Instruction& store);
std::string literal(Type type, Bits bits);
// An operation's symbol in C++, if it has one, and the function of runtime/prelude that does it in full.
const char* symbol_of(Op op);
const char* function_of(Op op, bool on_integers);

// Where generated code finds what it does not compute.
class Inputs {
 public:
  virtual ~Inputs() = default;
  virtual const ir::Unit& unit() const = 0;
  virtual const passes::Context& context() const = 0;
  // Whether the host computes the value, and then how the kernel names it.
  virtual bool is_given(const passes::Body& body, Value value) const = 0;
  virtual std::string given(const passes::Body& body, Value value) = 0;
  virtual std::string table(VariableId variable) = 0;
  virtual std::string grid(GridId grid) = 0;
};

class Scalars {
 public:
  Scalars(Inputs& inputs, const passes::Body& body);

  std::string type(Value value) const { return value_type(body_[value].type, body_.of(value).range); }
  // A literal, an input, or the name of a line that was written.
  std::string operator()(Value value);
  std::vector<std::string> operands(Value value);
  // Arithmetic, a boundary or a table's entry, of operands with these texts.
  std::string expression(Value value, const std::vector<std::string>& operands);

  // Writes the lines that the roots need, with any loops and variables. A root that is an effect is done.
  void write(Writer& out, const std::vector<Value>& roots);
  // For each instruction, whether write() would give it a line.
  std::vector<bool> needed_by(const std::vector<Value>& roots) const;

  // The parts of write(): the variable of a Get or a Set, and one instruction.
  std::string local(const Instruction& access, const std::string& element) const;
  void declare(Writer& out, const Instruction& access) const;
  void write_statement(Writer& out, Value value);

  // A strategy's own text for an instruction: an expression, or for an effect a statement. It is asked
  // first, and gives an empty string to leave the instruction to this class.
  std::function<std::string(Value)> special = [](Value) { return std::string(); };
  // Likewise for a loop, given its needed instructions from the Loop to the End. Returns whether it wrote it.
  std::function<bool(Writer&, const std::vector<Value>&)> special_loop;
  // Instructions whose special text uses none of their operands.
  std::function<bool(Value)> stands_alone = [](Value) { return false; };
  // Cells that are computed but never used may hold anything, so their indices are clamped again.
  bool distrusts_indices = false;

 private:
  std::string bare_expression(Value value, const std::vector<std::string>& operands);
  std::string integer_expression(Value value, const std::vector<std::string>& operands) const;
  std::string call(Value value, const std::vector<std::string>& operands) const;
  bool is_inline(Value value) const;

  Inputs& inputs_;
  const passes::Body& body_;
  std::vector<bool> is_affine_;       // By value: whether it is linear in x and in the loops' counters.
  std::vector<bool> may_be_negated_;  // By value: whether a compiler could make a negation of some use.
};

}  // namespace gcac::codegen
