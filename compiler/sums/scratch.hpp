#pragma once

// The hidden grids, foreaches and variables that serve one rule.

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/unit.hpp"

namespace gcac::sums {

using Offset = std::array<Value, 3>;

// How a table's grid lies around the rule's. With a margin, the boundary is applied only once, to the terms.
struct Padding {
  std::array<VariableId, 3> origin;  // The position of its first cell.
  std::array<VariableId, 3> margin;  // How much longer it is.
};

// A hidden grid with one field, which has an element for each term of a convolution.
struct Table {
  FieldId field;
  Padding padding;
  bool is_modular = false;  // Its values wrap to its type.
};

// A builder with short forms for integer code.
class Coder : public ir::Builder {
 public:
  using Builder::Builder;

  Value get(VariableId variable, Value element = {});
  void set(VariableId variable, Value value, Value element = {});
  Value apply(Op op, Value a, Value b) { return add(op, {a, b}); }
  Value apply(Op op, Value a, std::int64_t b) { return add(op, {a, integer(b)}); }
  Offset offset(const Coordinates& along) {
    return {integer(along[0]), integer(along[1]), integer(along[2])};
  }
  Value wrapped(Value value, const ScalarType& type);
  void append(const Code& code);

  // A table's value at an offset from the current cell, which has the coordinates of the rule's grid.
  Value read(const Table& table, std::size_t term, const Offset& offset);
};

class Scratch {
 public:
  Scratch(ir::Unit& unit, RuleId rule);

  int rank() const { return unit_.program[grid_].rank; }

  // Signed integers. One that is Derived is fixed for a run, and `setup` assigns it.
  VariableId constants(std::string name, std::vector<Bits> values);
  VariableId variable(std::string name, Variable::Kind kind, int bits = 64, std::int64_t length = 0);
  VariableId derived(std::string name, Value in_setup, int bits = 64);

  Padding padding(const Coordinates& low, const Coordinates& high);
  Table table(const std::string& name, const Padding& padding, const ScalarType& type, std::size_t terms);
  // These add a foreach to `control`.
  void fill(const Table& table, const std::function<Value(Coder&, std::size_t term)>& value);
  void scan(const ir::Scan& scan);
  void gather(const ir::Gather& gather);

  // The tables serve only if all that is required holds, and something is worth it. These are of `setup`.
  void require(Value condition);
  void worth_it_if(Value condition);
  // Adds `setup` to the program's. Returns a variable that tells whether the tables serve, unless they always
  // do.
  VariableId finish();

  Coder setup, control;  // `control` is to run just before the rule.

 private:
  struct Extent {
    VariableId variable, margin;
    int axis;
  };

  VariableId add(Variable variable);
  void add(ir::Rule rule);
  // The body of a rule that, for each element, stores what one loop adds up. `loop` opens that, and is given
  // the element and the cell's coordinates.
  Code sum_over(FieldId to, const std::function<Value(Coder&, std::vector<Value> cell)>& loop);

  ir::Unit& unit_;
  RuleId rule_;
  GridId grid_;
  std::int32_t line_;
  std::vector<Extent> extents_;
  Value required_, worth_it_;
};

}  // namespace gcac::sums
