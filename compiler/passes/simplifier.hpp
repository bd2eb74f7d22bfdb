#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "compiler/ir/builder.hpp"
#include "compiler/passes/facts.hpp"

namespace gcac::passes {

// Offsets up to this far are kept apart from absolute positions, so that inner cells can skip the boundary.
constexpr std::int64_t max_near_offset = 256;

// An integer as a sum, modulo 2^64.
struct Sum {
  struct Term {
    Value value;
    bool negated = false;
  };
  std::vector<Term> terms;
  std::int64_t constant = 0;
};

// Opens the additions and subtractions at the top of a value, up to a few dozen terms.
Sum terms_of(const Code& code, Value value);

// The rest of a sum that has the cell's own coordinate as a term.
std::optional<Sum> offset_from_own(const Code& code, Value value, int axis);

// A builder that folds constants, applies exact identities and makes no value twice. Each pass is a walk
// over one body that feeds another through it.
class Simplifier {
 public:
  Simplifier(const Context& context, GridId grid)
      : context_(context), grid_(grid), builder_(context.program) {}

  Value add(Instruction instruction);
  Value add(Op op, std::vector<Value> operands = {}, std::int32_t target = -1, std::int64_t immediate = 0) {
    return add({op, Type::Void, target, immediate, std::move(operands)});
  }
  Value constant(Type type, Bits bits) { return add({Op::Constant, type, -1, bits}); }
  Value integer(std::int64_t value) { return constant(Type::Int, value); }
  Value boolean(bool value) { return constant(Type::Bool, value); }
  Value select(Value condition, Value a, Value b) { return add(Op::Select, {condition, a, b}); }
  Value total(const Sum& sum);
  Value load_near(FieldId field, std::int64_t element, const Coordinates& offset);
  // An axis of a link into a grid, as an offset from the cell under the boundary of the rule's own grid.
  std::optional<Value> offset_of(GridId target, Value coordinate, int axis);

  const Instruction& operator[](Value value) const { return builder_[value]; }
  const Facts& of(Value value) const { return facts_[value.index]; }
  std::optional<Bits> constant_value(Value value) const { return builder_.constant_value(value); }
  const Code& code() const { return builder_.code(); }
  const Context& context() const { return context_; }
  GridId grid() const { return grid_; }
  void set_line(std::int32_t line) { builder_.line = line; }
  void name(Value value, std::string_view name) { builder_.name(value, name); }

  // Drops the values that no effect or result needs.
  Body finish(const std::vector<Value>& results = {});

 private:
  using Key = std::tuple<Op, Type, std::int32_t, std::int64_t, std::vector<Value>>;

  Value intern(Instruction instruction, const Facts& facts);
  // Each gives no value where it has no simpler form.
  Value simplify(const Instruction& instruction);
  Value simplify_integer(const Instruction& instruction);
  Value simplify_by_constant(Op op, Value a, std::int64_t constant);
  Value simplify_real(const Instruction& instruction);
  Value simplify_logic(const Instruction& instruction);
  Value simplify_select(Value condition, Value a, Value b);
  Value simplify_bound(const Instruction& instruction);
  Value simplify_load(const Instruction& instruction);

  const Context& context_;
  GridId grid_;
  ir::Builder builder_;
  std::vector<Facts> facts_;
  std::map<Key, Value> known_;
  std::vector<std::vector<std::map<Key, Value>::iterator>> regions_;
};

// Copies a body. `change` sees each instruction with its operands already in the new body, and returns the
// value that takes its place.
Body rewrite(const Context& context, const Body& body,
             const std::function<Value(Simplifier&, Instruction)>& change);

// The instructions that `roots` need, as code of their own with the roots for results.
Code slice(const Code& code, const std::vector<Value>& roots, std::vector<Value>* origins = nullptr);

}  // namespace gcac::passes
