#include "tools/library/values.hpp"

#include <algorithm>

#include "runtime/simulation/fields.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::api {

std::string text_of(const Value& value) {
  return std::visit([](const auto& held) { return formatted("{}", held); }, value);
}

std::vector<run::Assignment> assignments_of(const Values& values) {
  std::vector<run::Assignment> assignments;
  assignments.reserve(values.size());
  for (const auto& [name, value] : values) assignments.emplace_back(name, text_of(value));
  return assignments;
}

Value value_of(const Variable& parameter, Bits bits) {
  const Type type = parameter.type.computed();
  if (parameter.type.kind == ScalarType::Kind::Enum) return parameter.type.states[bits];
  if (type == Type::F32) return parse_real(value_text(type, bits)).value_or(as_f32(bits));
  return value_of(type, bits);
}

Value value_of(Type type, Bits bits) {
  if (is_real(type)) return as_real(type, bits);
  if (type == Type::Bool) return bits != 0;
  return bits;
}

Array public_array(const run::MemoryArray& array) {
  const auto& [element, shape] = array.layout;
  return {array.data, {io::kind_of(element), io::bytes_of(element)},
          shape,      array.strides == run::dense_strides(shape) ? io::Shape() : array.strides,
          array.gpu,  array.owner};
}

run::MemoryArray memory_array(const Array& array) {
  const io::Element element = io::element_of(array.type.kind, array.type.bytes);
  if (array.type != DataType{io::kind_of(element), io::bytes_of(element)})
    throw call_error("an array must hold truth values, or integers or reals of up to 64 bits");
  if ((!array.strides.empty() && array.strides.size() != array.shape.size()) ||
      std::ranges::any_of(array.shape, [](std::int64_t length) { return length < 0; }) ||
      (array.data == nullptr && array.size() > 0))
    throw call_error("an array needs data, lengths from 0 up, and a stride for each axis or for none");
  return {{element, array.shape},
          array.strides.empty() ? run::dense_strides(array.shape) : array.strides,
          static_cast<std::byte*>(array.data),
          array.gpu,
          array.owner};
}

run::NamedFile file_of(const std::string& name, const std::string& holder,
                       const std::variant<std::string, Array>& given) {
  if (const auto* path = std::get_if<std::string>(&given)) return {name, *path};
  const std::string title = "the array for " + holder;
  return {name, title, nullptr,
          [title, array = memory_array(std::get<Array>(given))] { return run::reader_of(array, title); }};
}

Array column_of(const ScalarType& type, std::span<const Bits> values) {
  const run::MemoryArray column = run::host_array({run::element_for(type), {std::ssize(values)}});
  for (std::size_t n = 0; n < values.size(); ++n) type.store(column.data + n * type.bytes(), values[n]);
  return public_array(column);
}

void Columns::add(const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    columns_[0].push_back(row.generation);
    for (std::size_t n = 0; n < row.values.size(); ++n) columns_[n + 1].push_back(row.values[n]);
  }
}

Table Columns::table() const {
  Table table = {{"generation", copy_of(columns_[0])}};
  for (std::size_t n = 0; n < observed_.size(); ++n)
    table.emplace_back(observed_[n].name, column_of(ScalarType::of(observed_[n].type), columns_[n + 1]));
  return table;
}

}  // namespace gcac::api
