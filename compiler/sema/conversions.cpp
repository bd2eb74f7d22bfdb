// Which types meet, and how.

#include "compiler/sema/lower.hpp"
#include "runtime/support/words.hpp"

namespace gcac::sema {
namespace {

void check_fit(const Context& at, const Scalar& from, const Scalar& to, Span span) {
  if (from.enumeration == to.enumeration && to.enumeration) return;
  if (from.enumeration && (to.enumeration || to.is_bool())) mismatch(at, span, to.name(), Number{{}, from});
  if (from.enumeration || to.enumeration)
    at.fail(Mistake::EnumAsNumber, span, (from.enumeration ? from : to).name());
  if (to.is_bool() && !from.is_bool()) at.fail(Mistake::NumberAsBool, span);
  if (to.is_integer() && from.is_real()) at.fail(Mistake::RealAsInteger, span);
}

int precedence(const Scalar& type) {
  return !type.is_real() ? 0 : type.untyped ? 1 : type.widened() == f32_type ? 2 : 3;
}

}  // namespace

std::string describe(const Context& at, const Operand& operand) {
  if (const auto* number = std::get_if<Number>(&operand)) return number->type.name();
  if (const auto* memory = std::get_if<Memory>(&operand)) return memory->type.name();
  if (const auto* offset = std::get_if<Offset>(&operand))
    return "an offset along " + counted(offset->rank, "axis", "axes");
  if (const auto* cell = std::get_if<Cell>(&operand))
    return formatted("a cell of '{}'", at.program()[cell->grid].name);
  if (const auto* grid = std::get_if<GridId>(&operand))
    return formatted("the grid '{}'", at.program()[*grid].name);
  return std::holds_alternative<Range>(operand) ? "a range" : "a neighborhood";
}

void mismatch(const Context& at, Span span, std::string_view expected, const Operand& found) {
  std::string hint;
  if (const auto* cell = std::get_if<Cell>(&found); cell && !at.program()[cell->grid].fields.empty())
    hint = formatted("; read one of its fields, like '.{}'",
                     at.program()[at.program()[cell->grid].fields[0]].name);
  at.fail(Mistake::TypeMismatch, span, expected, describe(at, found), hint);
}

Number as_number(const Context& at, const Operand& operand, Span span) {
  if (!std::holds_alternative<Number>(operand)) mismatch(at, span, "a single value", operand);
  return std::get<Number>(operand);
}

Number as_arithmetic(const Context& at, const Number& number, Span span) {
  if (number.type.enumeration) at.fail(Mistake::EnumAsNumber, span, number.type.name());
  return number.type.is_bool() ? Number{convert(at, number, int_type), int_type} : number;
}

Value as_integer(const Context& at, const Number& number, Span span) {
  return fit(at, number, int_type, span, Passage::Conversion).value;
}

Number lower_number(const Context& at, const Expression& expression) {
  return as_number(at, lower(at, expression), expression.span);
}

Number lower_arithmetic(const Context& at, const Expression& expression) {
  return as_arithmetic(at, lower_number(at, expression), expression.span);
}

Value lower_integer(const Context& at, const Expression& expression) {
  return as_integer(at, lower_number(at, expression), expression.span);
}

Value lower_condition(const Context& at, const Expression& expression) {
  return fit(at, lower_number(at, expression), bool_type, expression.span, Passage::Conversion).value;
}

Scalar common_type(const Context& at, const Scalar& a, const Scalar& b, Span span) {
  if (a.enumeration || b.enumeration) check_fit(at, b, a, span);
  if (a == b) return a.widened();
  const Scalar& stronger = precedence(a) < precedence(b) ? b : a;
  return stronger.is_real() ? stronger.widened() : int_type;
}

Value convert(const Context& at, const Number& number, const Scalar& type) {
  return at.code().convert(number.value, type.computed());
}

Value convert(const Context& at, const Number& number, const Scalar& type, Conversion role) {
  const bool is_needless = role != Conversion::Cast && number.type.computed() == type.computed();
  if (!type.is_real() || number.type.is_bool() || is_needless) return convert(at, number, type);
  return at.code().add({Op::Convert, type.computed(), std::int32_t(role), 0, {number.value}});
}

Number fit(const Context& at, const Number& number, const Scalar& type, Span span, Passage passage) {
  check_fit(at, number.type, type, span);
  Value value = convert(at, number, type);
  if (type.is_integer() && type.width < 64 && !number.type.is_bool())
    value = at.emit(type.kind == Scalar::Kind::Signed ? Op::WrapSigned : Op::WrapUnsigned, {value},
                    passage == Passage::Store ? 1 : -1, type.width);
  if (type == f16_type) value = at.emit(Op::RoundF16, {value});
  return {value, type.widened()};
}

Operand fit(const Context& at, const Operand& operand, const DataType& type, Span span, Passage passage) {
  if (const auto* number = std::get_if<Number>(&operand); number && type.shape.empty())
    return fit(at, *number, type.scalar, span, passage);
  expect_shape(at, type, operand, span);
  const auto* array = &std::get<Memory>(operand);
  if (array->type.scalar == type.scalar) return operand;
  check_fit(at, array->type.scalar, type.scalar, span);
  Memory converted = *array;
  converted.earlier.push_back(array->type.scalar);
  converted.type = type;
  return converted;
}

}  // namespace gcac::sema
