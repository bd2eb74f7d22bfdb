#include "compiler/sums/scratch.hpp"

#include <algorithm>
#include <utility>

namespace gcac::sums {

Value Coder::get(VariableId variable, Value element) {
  return add(Op::Get, {element ? element : integer(0)}, variable.index);
}

void Coder::set(VariableId variable, Value value, Value element) {
  add(Op::Set, {element ? element : integer(0), value}, variable.index);
}

Value Coder::wrapped(Value value, const ScalarType& type) {
  return type.width == 64
             ? value
             : add(type.lowest() < 0 ? Op::WrapSigned : Op::WrapUnsigned, {value}, -1, type.width);
}

void Coder::append(const Code& code) {
  const std::int32_t start = this->code().size();
  for (Instruction instruction : code.instructions) {
    for (Value& operand : instruction.operands) operand.index += start;
    add(std::move(instruction));
  }
}

Value Coder::read(const Table& table, std::size_t term, const Offset& offset) {
  std::vector<Value> operands = {integer(std::int64_t(term)), integer(0), integer(0), integer(0)};
  for (int axis = 0; axis < program()[program()[table.field].grid].rank; ++axis)
    operands[1 + axis] = apply(Op::Add, add(Op::Coordinate, {}, -1, axis),
                               apply(Op::Subtract, offset[axis], get(table.padding.origin[axis])));
  return add(Op::Load, std::move(operands), table.field.index);
}

Scratch::Scratch(ir::Unit& unit, RuleId rule)
    : setup(unit.program),
      control(unit.program),
      unit_(unit),
      rule_(rule),
      grid_(unit[rule].grid),
      line_(unit[rule].line) {
  setup.line = control.line = line_;
}

VariableId Scratch::add(Variable variable) {
  variable.line = line_;
  unit_.program.variables.push_back(std::move(variable));
  return {std::int32_t(unit_.program.variables.size()) - 1};
}

VariableId Scratch::constants(std::string name, std::vector<Bits> values) {
  std::vector<std::int64_t> shape;
  if (values.size() > 1) shape.push_back(std::ssize(values));
  return add({std::move(name), Variable::Kind::Constant, {}, shape, std::move(values)});
}

VariableId Scratch::variable(std::string name, Variable::Kind kind, int bits, std::int64_t length) {
  std::vector<std::int64_t> shape;
  if (length > 0) shape.push_back(length);
  return add({std::move(name), kind, {ScalarType::Kind::Signed, bits}, shape});
}

VariableId Scratch::derived(std::string name, Value in_setup, int bits) {
  const VariableId id = variable(std::move(name), Variable::Kind::Derived, bits);
  setup.set(id, setup.wrapped(in_setup, unit_.program[id].type));
  return id;
}

Padding Scratch::padding(const Coordinates& low, const Coordinates& high) {
  Padding made;
  for (int axis = 0; axis < 3; ++axis) {
    made.origin[axis] = constants("origin", {low[axis]});
    made.margin[axis] = constants("margin", {high[axis] - low[axis]});
  }
  return made;
}

Table Scratch::table(const std::string& name, const Padding& padding, const ScalarType& type,
                     std::size_t terms) {
  Program& program = unit_.program;
  Grid grid{.name = name, .rank = rank(), .extents = program[grid_].extents, .line = line_};
  // With the rule's own extents, its reads are of the quickest kind. But a grid keeps bit planes only if all
  // foreaches of its extents do, which is to be wished where the rule is a fold.
  const bool is_alike = unit_[rule_].kind == ir::Rule::Kind::Update && !required_ && rank() > 1 &&
                        std::ranges::all_of(padding.margin, [&](VariableId id) {
                          return program[id].values == std::vector<Bits>{0};
                        });
  for (int axis = 0; axis < rank() && !is_alike; ++axis) {
    grid.extents[axis] = variable("extent", Variable::Kind::Derived);
    extents_.push_back({grid.extents[axis], padding.margin[axis], axis});
  }
  // Even one term is an array, since other fields may be stored encoded, and a scan reads its cells as they
  // are.
  const VariableId zeros =
      add({"zeros", Variable::Kind::Constant, type, {std::int64_t(terms)}, std::vector<Bits>(terms)});
  program.fields.push_back(
      {name, {std::int32_t(program.grids.size())}, type, program[zeros].shape, zeros, line_});
  program.grids.push_back(std::move(grid));
  return {{std::int32_t(program.fields.size()) - 1}, padding};
}

void Scratch::add(ir::Rule rule) {
  control.add(Op::Foreach, {}, std::int32_t(unit_.rules.size()), hidden_foreach);
  rule.line = line_;
  rule.serves = rule_;
  unit_.rules.push_back(std::move(rule));
}

void Scratch::fill(const Table& table, const std::function<Value(Coder&, std::size_t)>& value) {
  const Field& field = unit_.program[table.field];
  Coder out(unit_.program);
  out.line = line_;
  for (std::int64_t term = 0; term < field.length(); ++term)
    out.add(Op::Store, {out.integer(term), value(out, term)}, table.field.index);
  add({.grid = field.grid, .body = out.finish()});
}

Code Scratch::sum_over(FieldId to, const std::function<Value(Coder&, std::vector<Value>)>& loop) {
  const Field& field = unit_.program[to];
  const VariableId sum = variable("sum", Variable::Kind::Local);
  Coder out(unit_.program);
  out.line = line_;
  std::vector<Value> cell(4, out.integer(0));
  for (int axis = 0; axis < rank(); ++axis) cell[1 + axis] = out.add(Op::Coordinate, {}, -1, axis);
  cell[0] = out.add(Op::Loop, {out.integer(0), out.integer(field.length() - 1)});
  out.set(sum, out.integer(0));
  const Value term = loop(out, cell);
  out.set(sum, out.apply(Op::Add, out.get(sum), term));
  out.add(Op::End);
  out.add(Op::Store, {cell[0], out.wrapped(out.get(sum), field.type)}, to.index);
  out.add(Op::End);
  return out.finish();
}

void Scratch::scan(const ir::Scan& scan) {
  Code body = sum_over(scan.to, [&](Coder& out, std::vector<Value> cell) {
    for (int axis = 0; axis < 3; ++axis)
      cell[1 + axis] = out.apply(Op::Add, cell[1 + axis], scan.start[axis]);
    // The counter is a coordinate, so that no time goes into unrolling the loop.
    const int axis = scan.direction[2] != 0 ? 2 : scan.direction[1] != 0 ? 1 : 0;
    const Value own = cell[1 + axis], end = scan.length ? out.apply(Op::Add, own, out.get(scan.length)) : own;
    cell[1 + axis] = out.add(Op::Loop, {scan.length ? own : out.integer(0), out.apply(Op::Add, end, -1)});
    if (axis != 0)
      cell[1] =
          out.apply(Op::Add, cell[1],
                    out.apply(Op::Multiply, out.apply(Op::Subtract, cell[1 + axis], own), scan.direction[0]));
    return out.add(Op::Load, cell, scan.from.index);
  });
  add({.grid = unit_.program[scan.to].grid, .body = std::move(body), .scan = scan});
}

void Scratch::gather(const ir::Gather& gather) {
  Code body = sum_over(gather.to, [&](Coder& out, std::vector<Value> cell) {
    const Value tap = out.add(Op::Loop, {out.integer(0), out.apply(Op::Add, out.get(gather.count), -1)});
    for (int axis = 0; axis < rank(); ++axis)
      cell[1 + axis] = out.apply(
          Op::Add, cell[1 + axis],
          out.apply(Op::Subtract, out.get(gather.offsets[axis], tap), out.get(gather.origin[axis])));
    return out.apply(Op::Multiply, out.add(Op::Load, cell, gather.from.index), out.get(gather.weights, tap));
  });
  add({.grid = unit_.program[gather.to].grid, .body = std::move(body), .gather = gather});
}

void Scratch::require(Value condition) {
  required_ = required_ ? setup.apply(Op::And, required_, condition) : condition;
}

void Scratch::worth_it_if(Value condition) {
  worth_it_ = worth_it_ ? setup.apply(Op::Or, worth_it_, condition) : condition;
}

VariableId Scratch::finish() {
  const auto padded = [&](const Extent& of) {
    return setup.apply(Op::Add, setup.get(unit_.program[grid_].extents[of.axis]), setup.get(of.margin));
  };
  // Only a line of cells can be within a margin of the longest extent, and still fit in memory.
  if (rank() == 1)
    for (const Extent& of : extents_) require(setup.apply(Op::LessEqual, padded(of), max_extent));
  VariableId serves;
  if (required_) {
    require(worth_it_);
    serves = add({"has_running_sums", Variable::Kind::Derived, ScalarType::of(Type::Bool)});
    setup.set(serves, required_);
  }
  for (const Extent& of : extents_)
    setup.set(of.variable,
              serves ? setup.add(Op::Select, {required_, padded(of), setup.integer(1)}) : padded(of));
  Coder whole(unit_.program);
  whole.append(unit_.program.setup);
  whole.append(setup.finish());
  unit_.program.setup = whole.finish();
  return serves;
}

}  // namespace gcac::sums
