// Operators.

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

Op op_for(std::string_view operation) {
  static const ByName<Op> ops = {
      {"+", Op::Add},           {"-", Op::Subtract},   {"*", Op::Multiply},    {"/", Op::Divide},
      {"div", Op::FloorDivide}, {"%", Op::Modulo},     {"&", Op::And},         {"|", Op::Or},
      {"^", Op::Xor},           {"<<", Op::ShiftLeft}, {">>", Op::ShiftRight}, {"min", Op::Min},
      {"max", Op::Max},         {"==", Op::Equal},     {"!=", Op::NotEqual},   {"<", Op::Less},
      {"<=", Op::LessEqual},    {">", Op::Less},       {">=", Op::LessEqual}};
  return ops.at(operation);
}

Value real_floor_division(const Context& at, Op op, Value a, Value b, const Scalar& type) {
  const Value zero = at.code().constant(type.computed(), 0);
  Value result = at.emit(Op::Floor, {at.emit(Op::Divide, {a, b})});
  if (op == Op::Modulo) result = at.emit(Op::Subtract, {a, at.emit(Op::Multiply, {b, result})});
  return at.emit(Op::Select, {at.emit(Op::Equal, {b, zero}), zero, result});
}

Number combine_numbers(const Context& at, Op op, Number a, Span a_span, Number b, Span b_span) {
  const bool bitwise = op == Op::And || op == Op::Or || op == Op::Xor;
  if (bitwise && a.type.is_bool() && b.type.is_bool()) return {at.emit(op, {a.value, b.value}), bool_type};
  if (op == Op::Xor && (a.type.is_real() || b.type.is_real()))
    at.fail(Mistake::CaretAsPower, a.type.is_real() ? a_span : b_span);
  if (bitwise || op == Op::ShiftLeft || op == Op::ShiftRight)
    return {at.emit(op, {as_integer(at, a, a_span), as_integer(at, b, b_span)}), int_type};

  a = as_arithmetic(at, a, a_span);
  b = as_arithmetic(at, b, b_span);
  Scalar type = common_type(at, a.type, b.type, b_span);
  if (op == Op::Divide && !type.is_real()) type = untyped_real;
  const Value left = convert(at, a, type), right = convert(at, b, type);
  if (type.is_real() && (op == Op::FloorDivide || op == Op::Modulo))
    return {real_floor_division(at, op, left, right, type), type};
  return {at.emit(op, {left, right}), type};
}

Offset scaled(const Context& at, Offset offset, Value factor) {
  for (int axis = 0; axis < offset.rank; ++axis)
    offset.along[axis] = at.emit(Op::Multiply, {offset.along[axis], factor});
  return offset;
}

Offset combine_offset(const Context& at, Op op, Offset a, const Operand& b, Span b_span) {
  if (op == Op::Multiply) return scaled(at, a, as_integer(at, as_number(at, b, b_span), b_span));
  a.square = std::get<Offset>(common_form(at, a, b, b_span)).square;
  for (int axis = 0; axis < a.rank; ++axis)
    a.along[axis] = at.emit(op, {a.along[axis], std::get<Offset>(b).along[axis]});
  return a;
}

Value same_cell(const Context& at, const Cell& a, const Operand& b, Span b_span) {
  common_form(at, a, b, b_span);
  Value same;
  for (int axis = 0; axis < at.program()[a.grid].rank; ++axis) {
    const Value equal = at.emit(Op::Equal, {a.at[axis], std::get<Cell>(b).at[axis]});
    same = same ? at.emit(Op::And, {same, equal}) : equal;
  }
  return same;
}

Operand lower_unary(const Context& at, const Expression& unary) {
  const std::string& operation = unary.name.text;
  Operand operand = lower(at, unary[0]);
  if (auto* offset = std::get_if<Offset>(&operand); offset && operation == "-") {
    for (int axis = 0; axis < offset->rank; ++axis)
      offset->along[axis] = at.emit(Op::Negate, {offset->along[axis]});
    return operand;
  }
  const Span span = unary[0].span;
  return elementwise(at, {operand}, {span}, [&](const std::vector<Number>& numbers) {
    const Number number = operation == "-" ? as_arithmetic(at, numbers[0], span)
                                           : fit(at, numbers[0], operation == "not" ? bool_type : int_type,
                                                 span, Passage::Conversion);
    return Number{at.emit(operation == "-" ? Op::Negate : Op::Not, {number.value}), number.type};
  });
}

Number lower_logical(const Context& at, const Expression& binary) {
  const bool conjunction = binary.name.text == "and";
  const Value left = lower_condition(at, binary[0]);
  const Memory result = new_temporary(at, conjunction ? "both" : "either", {bool_type}, binary.span);
  at.emit(Op::If, {left});
  write_scalar(at, result,
               conjunction ? lower_condition(at.in_branch(), binary[1]) : at.code().boolean(true));
  at.emit(Op::Else);
  write_scalar(at, result,
               conjunction ? at.code().boolean(false) : lower_condition(at.in_branch(), binary[1]));
  at.emit(Op::End);
  return {read_scalar(at, result), bool_type};
}

Value is_listed(const Context& at, const Number& number, const Expression& list) {
  Value found;
  for (const Expression& element : list.operands) {
    const Value equal = compare(at, "==", number, lower_number(at, element), element.span);
    found = found ? at.emit(Op::Or, {found, equal}) : equal;
  }
  return found;
}

Value lower_membership(const Context& at, const Expression& binary) {
  const Number number = lower_number(at, binary[0]);
  const Span span = binary[1].span;
  if (binary[1].kind == Expression::Kind::Array) return is_listed(at, number, binary[1]);

  const Operand set = lower(at, binary[1]);
  if (const auto* range = std::get_if<Range>(&set)) {
    const Number value = as_arithmetic(at, number, binary[0].span);
    return at.emit(
        Op::And, {compare(at, "<=", range->first, value, span), compare(at, "<=", value, range->last, span)});
  }
  const auto* array = std::get_if<Memory>(&set);
  if (!array || array->type.shape.size() != 1) mismatch(at, span, "a range or a list of values", set);
  const Memory found = new_flag(at, "found", span);
  for_each_element(at, array->type, [&](Value index) {
    const Value equal =
        compare(at, "==", number, std::get<Number>(read(at, element_of(at, *array, index))), span);
    write_scalar(at, found, at.emit(Op::Or, {read_scalar(at, found), equal}));
  });
  return read_scalar(at, found);
}

Operand lower_binary(const Context& at, const Expression& binary) {
  const std::string& operation = binary.name.text;
  if (operation == "and" || operation == "or") return lower_logical(at, binary);
  if (operation == "in") return Number{lower_membership(at, binary), bool_type};
  if (operation == "**") return lower_power(at, binary);
  if (operation == "..") return Range{lower_arithmetic(at, binary[0]), lower_arithmetic(at, binary[1])};
  const Operand left = lower(at, binary[0]);
  return combine(at, operation, left, binary[0].span, lower(at, binary[1]), binary[1].span);
}

Operand lower_conditional(const Context& at, const Expression& choice) {
  const Value condition = lower_condition(at, choice[0]);
  if (at.checking()) {
    const Form first = form_of(at, lower(at.in_branch(), choice[1]), choice[1].span);
    at.compilation->forms[&choice] = common_form(at, first, lower(at.in_branch(), choice[2]), choice[2].span);
  }
  const Slot result = new_slot(at, "chosen", at.compilation->forms.at(&choice), choice.span);
  if (!at.checking()) {
    at.emit(Op::If, {condition});
    put(at, result, lower(at.in_branch(), choice[1]), choice[1].span, Passage::Conversion);
    at.emit(Op::Else);
    put(at, result, lower(at.in_branch(), choice[2]), choice[2].span, Passage::Conversion);
    at.emit(Op::End);
  }
  return get(at, result);
}

}  // namespace

Value compare(const Context& at, std::string_view comparison, const Number& a, const Number& b, Span span) {
  const Op op = op_for(comparison);
  Scalar type = common_type(at, a.type, b.type, span);
  if (op == Op::Less || op == Op::LessEqual) {
    if (type.enumeration) at.fail(Mistake::EnumAsNumber, span, type.name());
    if (type.is_bool()) type = int_type;
  }
  const Value left = convert(at, a, type, Conversion::ForComparison),
              right = convert(at, b, type, Conversion::ForComparison);
  return comparison[0] == '>' ? at.emit(op, {right, left}) : at.emit(op, {left, right});
}

Operand combine(const Context& at, std::string_view operation, const Operand& a, Span a_span,
                const Operand& b, Span b_span) {
  const Op op = op_for(operation);
  if (const auto* offset = std::get_if<Offset>(&a); offset && op >= Op::Add && op <= Op::Multiply)
    return combine_offset(at, op, *offset, b, b_span);
  if (const auto* offset = std::get_if<Offset>(&b); offset && op == Op::Multiply)
    return combine_offset(at, op, *offset, a, a_span);
  if (const auto* cell = std::get_if<Cell>(&a);
      cell && std::holds_alternative<Cell>(b) && (op == Op::Equal || op == Op::NotEqual)) {
    const Value same = same_cell(at, *cell, b, b_span);
    return Number{op == Op::Equal ? same : at.emit(Op::Not, {same}), bool_type};
  }
  return elementwise(at, {a, b}, {a_span, b_span}, [&](const std::vector<Number>& numbers) {
    if (is_comparison(op)) return Number{compare(at, operation, numbers[0], numbers[1], b_span), bool_type};
    return combine_numbers(at, op, numbers[0], a_span, numbers[1], b_span);
  });
}

Operand lower(const Context& at, const Expression& expression) {
  const Descent descent(at, expression.span);
  switch (expression.kind) {
    using enum Expression::Kind;
    case Integer: return Number{at.integer(expression.bits), int_type};
    case Real: return Number{at.code().constant(Type::F64, expression.bits), untyped_real};
    case Truth: return Number{at.code().boolean(expression.bits), bool_type};
    case Text: at.fail(Mistake::TypeMismatch, expression.span, "a value", "a string", "");
    case Name: return lower_name(at, expression.name);
    case Unary: return lower_unary(at, expression);
    case Binary: return lower_binary(at, expression);
    case Conditional: return lower_conditional(at, expression);
    case Call: return lower_call(at, expression);
    case Fold: return lower_fold(at, expression);
    case Comprehension:
    case Array: return lower_array(at, expression);
    case Offset: return lower_offset(at, expression, 0);
    case Index: return lower_indexing(at, expression);
    case Member: break;
  }
  return lower_member(at, expression);
}

}  // namespace gcac::sema
