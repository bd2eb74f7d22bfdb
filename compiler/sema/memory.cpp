// Variables, and reading and writing them and fields.

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

// Elements that may be converted this often on their way are copied instead, so that a read stays short.
constexpr std::size_t most_pending_conversions = 4;

void write_element(const Context& at, const Destination& to, Value value) {
  const Memory& memory = to.memory;
  const Value element = memory.first ? memory.first : at.integer(0);
  if (to.link)
    at.emit(Op::LinkWrite, {element, memory.cell[0], memory.cell[1], memory.cell[2], value},
            memory.field.index, Bits(*to.link));
  else if (memory.field)
    at.emit(Op::Store, {element, value}, memory.field.index);
  else
    at.emit(Op::Set, {element, value}, memory.variable.index);
}

Operand blank(const Form& form) {
  if (const auto* offset = std::get_if<Offset>(&form)) return *offset;
  if (const auto* cell = std::get_if<Cell>(&form)) return *cell;
  const auto& type = std::get<DataType>(form);
  return type.shape.empty() ? Operand(Number{{}, type.scalar}) : Operand(Memory{type});
}

// The axes of a cell or an offset, which must be of the same kind as `form`.
Axes axes_like(const Context& at, const Form& form, const Operand& operand, Span span) {
  const auto* cell = std::get_if<Cell>(&operand);
  const auto* offset = std::get_if<Offset>(&operand);
  if (const auto* like = std::get_if<Cell>(&form); like && cell && like->grid == cell->grid) return cell->at;
  if (const auto* like = std::get_if<Offset>(&form); like && offset && like->rank == offset->rank)
    return offset->along;
  at.fail(Mistake::TypeMismatch, span, describe(at, blank(form)), describe(at, operand), "");
}

int rank_of(const Context& at, const Form& form) {
  const auto* cell = std::get_if<Cell>(&form);
  return cell ? at.program()[cell->grid].rank : std::get<Offset>(form).rank;
}

}  // namespace

void check_size(const Context& at, const DataType& type, bool in_every_cell, Span span) {
  if (std::ssize(type.shape) > limits::array_rank)
    at.fail(Mistake::SizeLimit, span, "an array", limits::array_rank, "dimensions");
  const std::int64_t most = in_every_cell ? limits::cell_elements : limits::array_elements;
  std::int64_t count = 1;
  for (const std::int64_t length : type.shape) {
    if (length < 1) at.fail(Mistake::EmptyArray, span, length);
    if (length > most / count)
      at.fail(Mistake::SizeLimit, span, in_every_cell ? "an array in every cell" : "an array", most,
              "elements");
    count *= length;
  }
}

Memory new_variable(const Context& at, std::string_view name, Variable::Kind kind, const DataType& type,
                    Span span) {
  if (type.open && kind == Variable::Kind::Local)
    at.fail(Mistake::NotAvailable, span, "a new array whose length is not constant", "a rule",
            "; make it before the 'foreach', or fold over its indices");
  check_size(at, type, kind == Variable::Kind::Local, span);
  Variable variable = {std::string(name), kind, {type.scalar.kind, type.scalar.width},
                       type.shape,        {},   span.line};
  const bool temporary = kind == Variable::Kind::Local || kind == Variable::Kind::Control;
  // Nobody reads the names of a temporary's states, and one that is only checked needs no room.
  if (!temporary) variable.type = type.scalar.stored();
  if (temporary && type.scalar.enumeration) variable.type.kind = Scalar::Kind::Unsigned;
  variable.type = variable.type.in_variable();
  if (temporary && at.checking()) variable.shape.clear();

  variable.is_open = type.open && !variable.shape.empty();

  constexpr std::int64_t elements_in_name = 8;
  at.compilation->elements += variable.length() / (variable.is_open ? type.shape[0] : 1) +
                              elements_in_name * std::ssize(variable.type.states);
  if (at.compilation->elements > limits::all_elements)
    at.compilation->report.abort(Mistake::SizeLimit, span, "a program's arrays and their copies",
                                 limits::all_elements, "elements");
  at.program().variables.push_back(std::move(variable));
  return {type, {std::int32_t(at.program().variables.size() - 1)}};
}

Memory new_temporary(const Context& at, std::string_view name, const DataType& type, Span span) {
  const bool in_rule = at.code_unit->kind == CodeUnit::Kind::Rule;
  return new_variable(at, name, in_rule ? Variable::Kind::Local : Variable::Kind::Control, type, span);
}

Memory new_constant(const Context& at, std::string_view name, const DataType& type, std::vector<Bits> values,
                    Span span) {
  Memory memory = new_variable(at, name, Variable::Kind::Constant, type, span);
  values.resize(type.length());
  at.program().variables.back().values = std::move(values);
  return memory;
}

Memory new_flag(const Context& at, std::string_view name, Span span) {
  Memory flag = new_temporary(at, name, {bool_type}, span);
  write_zeros(at, flag);
  return flag;
}

Value length_of(const Context& at, const DataType& array) {
  return array.open ? read_scalar(at, {{int_type}, array.open}) : at.integer(array.shape[0]);
}

Value elements_of(const Context& at, const DataType& array) {
  if (!array.open) return at.integer(array.length());
  return at.emit(Op::Multiply, {length_of(at, array), at.integer(array.length() / array.shape[0])});
}

Memory flattened(Memory array) {
  array.type.shape = {array.type.length()};
  return array;
}

void for_each_element(const Context& at, const DataType& array, const std::function<void(Value)>& body) {
  const Value first = at.integer(0);
  const Value last = array.open ? at.emit(Op::Subtract, {elements_of(at, array), at.integer(1)})
                                : at.integer(array.length() - 1);
  body(at.emit(Op::Loop, {first, last}));
  at.emit(Op::End);
}

void expect_shape(const Context& at, const DataType& wanted, const Operand& operand, Span span) {
  const auto* array = std::get_if<Memory>(&operand);
  if (!array || array->type.shape != wanted.shape || bool(array->type.open) != bool(wanted.open))
    mismatch(at, span, wanted.name(), operand);
  if (array->type.open != wanted.open)
    require(at, at.emit(Op::Equal, {length_of(at, wanted), length_of(at, array->type)}),
            {"the arrays here differ in length", span.line});
}

Operand kept(const Context& at, std::string_view name, const Operand& operand, Span span) {
  const auto* array = std::get_if<Memory>(&operand);
  if (!array || array->stable) return operand;
  Memory copy = new_temporary(at, name, array->type, span);
  write(at, {copy}, operand, span, Passage::Store);
  return copy;
}

Memory element_of(const Context& at, Memory array, Value index) {
  array.type.shape.erase(array.type.shape.begin());
  array.type.open = {};
  if (!array.type.shape.empty()) index = at.emit(Op::Multiply, {index, at.integer(array.type.length())});
  array.first = array.first ? at.emit(Op::Add, {array.first, index}) : index;
  return array;
}

Value as_index(const Context& at, const Number& number, const Expression& index, std::int64_t length) {
  const Value value = as_integer(at, number, index.span);
  const auto sure = at.checking() && number.type.is_integer() ? certainty_of(at, index) : std::nullopt;
  if (sure && (sure->low < 0 || sure->high >= length))
    at.fail(Mistake::IndexRange, index.span, sure->low < 0 ? sure->low : sure->high, length - 1);
  return at.emit(Op::ClampIndex, {value}, -1, length);
}

Value lower_index(const Context& at, const Expression& index, std::int64_t length) {
  return as_index(at, lower_number(at, index), index, length);
}

Value read_scalar(const Context& at, const Memory& memory) {
  if (memory.variable && at.program()[memory.variable].kind == Variable::Kind::Constant && !memory.first)
    return at.code().constant(memory.type.scalar.computed(), at.program()[memory.variable].values[0]);
  const Value element = memory.first ? memory.first : at.integer(0);
  const Value value =
      memory.field
          ? at.emit(Op::Load, {element, memory.cell[0], memory.cell[1], memory.cell[2]}, memory.field.index)
          : at.emit(Op::Get, {element}, memory.variable.index);
  if (memory.earlier.empty()) return value;
  Number number = {value, memory.earlier[0]};
  for (std::size_t step = 1; step < memory.earlier.size(); ++step)
    number = fit(at, number, memory.earlier[step], {}, Passage::Conversion);
  return fit(at, number, memory.type.scalar, {}, Passage::Conversion).value;
}

Operand read(const Context& at, const Memory& memory) {
  if (memory.type.shape.empty()) return Number{read_scalar(at, memory), memory.type.scalar.widened()};
  if (memory.earlier.size() <= most_pending_conversions) return memory;
  Memory copy = new_temporary(at, "converted", memory.type, {.line = at.code().line});
  write(at, {copy}, memory, {}, Passage::Conversion);
  return copy;
}

void write_scalar(const Context& at, const Memory& memory, Value value) {
  write_element(at, {memory}, value);
}

void write(const Context& at, const Destination& to, const Operand& operand, Span span, Passage passage) {
  const DataType& type = to.memory.type;
  const Operand fitted = fit(at, operand, type, span, passage);
  if (type.shape.empty()) return write_element(at, to, std::get<Number>(fitted).value);

  const auto& from = std::get<Memory>(operand);
  for_each_element(at, from.type, [&](Value index) {
    Number element = {read_scalar(at, element_of(at, flattened(from), index)), from.type.scalar};
    if (element.type != type.scalar) element = fit(at, element, type.scalar, span, passage);
    write_element(at, {element_of(at, flattened(to.memory), index), to.link}, element.value);
  });
}

void write_zeros(const Context& at, const Memory& memory) {
  const Value zero = at.code().constant(memory.type.scalar.computed(), 0);
  if (memory.type.shape.empty()) return write_scalar(at, memory, zero);
  for_each_element(at, memory.type,
                   [&](Value index) { write_scalar(at, element_of(at, flattened(memory), index), zero); });
}

Form form_of(const Context& at, const Operand& operand, Span span) {
  if (const auto* offset = std::get_if<Offset>(&operand)) return Offset{offset->rank, {}, offset->square};
  if (const auto* cell = std::get_if<Cell>(&operand)) return Cell{cell->grid};
  return data_type_of(at, operand, span);
}

Form common_form(const Context& at, const Form& a, const Operand& b, Span span) {
  const auto* type = std::get_if<DataType>(&a);
  if (!type) {
    axes_like(at, a, b, span);
    const auto* offset = std::get_if<Offset>(&a);
    return offset ? Form(Offset{offset->rank, {}, offset->square || std::get<Offset>(b).square}) : a;
  }
  const DataType other = data_type_of(at, b, span);
  if (other.shape != type->shape) mismatch(at, span, type->name(), b);
  return DataType{common_type(at, type->scalar, other.scalar, span), type->shape, type->open};
}

Slot new_slot(const Context& at, std::string_view name, const Form& form, Span span) {
  const auto* type = std::get_if<DataType>(&form);
  return {form, new_temporary(at, name, type ? *type : DataType{int_type, {rank_of(at, form)}}, span)};
}

void put(const Context& at, const Slot& slot, const Operand& operand, Span span, Passage passage) {
  if (std::holds_alternative<DataType>(slot.form)) return write(at, {slot.memory}, operand, span, passage);
  const Axes axes = axes_like(at, slot.form, operand, span);
  for (int axis = 0; axis < rank_of(at, slot.form); ++axis)
    write_scalar(at, element_of(at, slot.memory, at.integer(axis)), axes[axis]);
}

Operand get(const Context& at, const Slot& slot) {
  if (std::holds_alternative<DataType>(slot.form)) return read(at, slot.memory);
  Axes axes;
  for (int axis = 0; axis < 3; ++axis)
    axes[axis] = axis < rank_of(at, slot.form)
                     ? read_scalar(at, element_of(at, slot.memory, at.integer(axis)))
                     : at.integer(0);
  if (const auto* cell = std::get_if<Cell>(&slot.form)) return Cell{cell->grid, axes};
  return Offset{rank_of(at, slot.form), axes, std::get<Offset>(slot.form).square};
}

}  // namespace gcac::sema
