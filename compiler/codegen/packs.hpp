#pragma once

// Writes a rule for a pack of adjacent cells that go through it in step. What they share is computed once, by
// Scalars. Every other value has a few copies, which are interleaved: vectors on a CPU, single cells on a
// GPU. Where the cells diverge, a mask tells which of them an effect is for.

#include <map>
#include <set>

#include "compiler/codegen/kernel_signature.hpp"
#include "compiler/passes/divergence.hpp"

namespace gcac::codegen {

// A box as the prelude writes it.
std::string box_text(const passes::Box& box);
// A function of an element, which gives its value beyond a fixed boundary.
std::string outside_text(KernelSignature& signature, FieldId field, const passes::Range& elements);

class Packs {
 public:
  Packs(KernelSignature& signature, const passes::Body& body);
  Packs(const Packs&) = delete;
  Packs& operator=(const Packs&) = delete;
  virtual ~Packs() = default;

 protected:
  // Finds what the roots need. A root that is an effect is done.
  void select(const std::vector<Value>& roots);
  void write(Writer& out);

  bool is_needed(Value value) const { return needed_[value.index]; }
  bool varies(Value value) const { return divergence_.varies(value); }
  std::string name(Value value, int copy);
  std::string variable(VariableId id, int copy) const;
  std::string total(const passes::Sum& sum);
  // The cells that have come this far.
  std::string mask(int copy);

  // The values that an instruction's text names.
  virtual std::vector<Value> inputs_of(Value value) const;
  virtual std::string type(Value value) = 0;
  virtual std::string type(VariableId variable) = 0;
  virtual std::string mask_type() const = 0;
  // A copy of a value, as another type that holds it.
  virtual std::string as(const std::string& type, Value value, int copy) = 0;
  // A copy of a Select's operand, in the type of its result.
  virtual std::string arm(Value select, int operand, int copy) {
    return as(type(select), body_[select].operands[operand], copy);
  }
  // The cells whose ends allow a loop this trip, counted from 0.
  virtual std::string has_trip(Value loop, const std::string& trip, int copy) = 0;
  // The cells that are in the grid.
  virtual std::string live(int copy) = 0;
  // Of a value that varies. `x` is the pack's first cell.
  virtual std::string expression(Value value, int copy) = 0;
  // A Store, a LinkWrite, or a Set at an index that varies.
  virtual void write_effect(Writer& out, Value effect) = 0;
  // Returns what follows its closing brace.
  virtual std::string open_shared_loop(Writer& out, Value loop);
  // Whether two copies can put their cells of one colour into a third, by paired() and swapped().
  virtual bool pairs_up() const { return false; }

  KernelSignature& signature_;
  const passes::Body& body_;
  const Program& program_;
  const passes::Divergence divergence_;
  Scalars scalars_;
  int copies_ = 1;
  std::map<Value, passes::NearLoad> near_;  // The loads that are staged. It starts with all that could be.

 private:
  bool is_local(const Instruction& access) const;
  void declare_variables(Writer& out);
  void find_arms();
  void write_statement(Writer& out, Value value);
  void write_choice(Writer& out, Value select);
  void write_assignment(Writer& out, Value set);
  void open_region(Writer& out, Value region);
  Value write_paired(Writer& out, Value region);
  void write_exit(Writer& out, Value exit);
  std::string mask_of(Value region, int copy) const;
  std::string any_in(Value region) const;
  std::string suffix(int copy) const;

  std::vector<bool> needed_;
  // A Select that all cells decide alike is a branch. These are the values that only one of its arms needs.
  using Arm = std::pair<Value, int>;
  std::map<Arm, std::vector<Value>> arms_;
  std::set<Value> in_arms_;
  std::vector<Value> open_;
  std::map<Value, std::string> closings_;
};

}  // namespace gcac::codegen
