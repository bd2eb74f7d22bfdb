#include "compiler/sema/operand.hpp"

#include <bit>
#include <charconv>

#include "runtime/support/format.hpp"

namespace gcac::sema {

Scalar Scalar::of(Type type) {
  return type == Type::Bool  ? bool_type
         : type == Type::F32 ? f32_type
         : type == Type::F64 ? f64_type
                             : int_type;
}

Scalar Scalar::of(const Enumeration& enumeration) {
  return {Kind::Enum, std::max<int>(1, std::bit_width(enumeration.states.size() - 1)), &enumeration};
}

std::optional<Scalar> Scalar::named(std::string_view name) {
  if (name == "bool") return bool_type;
  if (name == "int") return int_type;
  if (name == "f16") return f16_type;
  if (name == "f32") return f32_type;
  if (name == "f64") return f64_type;
  int width = 0;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data() + 1, end, width).ptr != end || width == 0 || name[1] == '0') return {};
  if (name[0] == 'u' && width <= 63) return Scalar{Kind::Unsigned, width};
  if (name[0] == 'i' && width >= 2 && width <= 64) return Scalar{Kind::Signed, width};
  return {};
}

Type Scalar::computed() const { return ScalarType{kind, width}.computed(); }

ScalarType Scalar::stored() const {
  return enumeration ? ScalarType{kind, width, enumeration->states} : ScalarType{kind, width};
}

std::string Scalar::name() const {
  if (enumeration) return enumeration->name;
  return *this == int_type ? "int" : untyped ? "real" : stored().name();
}

std::string DataType::name() const {
  std::string text = scalar.name();
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    text += axis == 0 && open ? "[]" : formatted("[{}]", shape[axis]);
  return text;
}

std::vector<Value*> values_of(Operand& operand) {
  std::vector<Value*> values;
  const auto add_axes = [&](Axes& axes) {
    for (Value& value : axes) values.push_back(&value);
  };
  if (auto* number = std::get_if<Number>(&operand)) {
    values = {&number->value};
  } else if (auto* range = std::get_if<Range>(&operand)) {
    values = {&range->first.value, &range->last.value};
  } else if (auto* memory = std::get_if<Memory>(&operand)) {
    values = {&memory->first};
    add_axes(memory->cell);
  } else if (auto* offset = std::get_if<Offset>(&operand)) {
    add_axes(offset->along);
  } else if (auto* cell = std::get_if<Cell>(&operand)) {
    add_axes(cell->at);
    if (cell->offset) add_axes(cell->offset->along);
  } else if (auto* cells = std::get_if<Neighborhood>(&operand); cells && cells->centre) {
    add_axes(cells->centre->at);
  }
  std::erase_if(values, [](const Value* value) { return !*value; });
  return values;
}

}  // namespace gcac::sema
