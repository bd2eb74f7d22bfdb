#include "runtime/simulation/data.hpp"

#include <algorithm>
#include <map>

#include "runtime/simulation/fields.hpp"
#include "runtime/support/limits.hpp"

namespace gcac::run {
namespace {

// Whether an array of this shape fills the parameter. Axes of length 1 do not count, and a table has a row
// for each run of the last axis.
bool fills(const Variable& parameter, io::Shape shape) {
  const std::int64_t count = element_count(shape), row = parameter.length() / parameter.shape[0];
  io::Shape wanted = parameter.shape;
  if (parameter.is_open) wanted[0] = std::max<std::int64_t>(count / row, 1);
  if (wanted.size() > 2 && shape.size() == 2) wanted = {element_count(wanted) / wanted.back(), wanted.back()};
  std::erase(shape, 1);
  std::erase(wanted, 1);
  return shape == wanted;
}

std::string type_text(const Variable& parameter) {
  std::string text = parameter.type.name();
  for (std::size_t axis = 0; axis < parameter.shape.size(); ++axis)
    text += axis == 0 && parameter.is_open ? "[]" : formatted("[{}]", parameter.shape[axis]);
  return text;
}

std::unique_ptr<io::ArrayReader> open_data(const Variable& parameter, const NamedFile& file,
                                           const io::TableStyle& style) {
  if (file.in_memory) return file.in_memory();
  return io::open_array(file.path, {.values = purpose_of(parameter.type),
                                    .takes = [&](const io::Shape& shape) { return fills(parameter, shape); },
                                    .table = style,
                                    .names = {parameter.name},
                                    .axes = parameter.shape.size(),
                                    .is_series = parameter.shape.size() == 1});
}

}  // namespace

std::vector<VariableId> array_parameters(const Program& program) {
  std::vector<VariableId> ids;
  for (VariableId id{0}; id.index < std::ssize(program.variables); ++id.index)
    if (program[id].kind == Variable::Kind::Parameter && !program[id].shape.empty()) ids.push_back(id);
  return ids;
}

VariableId find_array_parameter(const Program& program, const std::string& name) {
  for (const FieldId field : state_fields(program))
    if (program[field].name == name) return {};
  for (const VariableId id : array_parameters(program))
    if (program[id].name == name) return id;
  return {};
}

std::vector<Bits> read_data(const Variable& parameter, io::ArrayReader& reader) {
  const io::Shape& shape = reader.layout().shape;
  const std::int64_t count = reader.layout().count();
  if (count > limits::array_elements)
    throw input_error(reader.name(),
                      "it has {} values, and a parameter may have {}; load larger data into a field", count,
                      limits::array_elements);
  if (!fills(parameter, shape))
    throw input_error(reader.name(), "its shape is {}, but parameter '{}' is {}{}", io::shape_text(shape),
                      parameter.name, type_text(parameter),
                      shape.size() > 1 && fills(parameter, {shape.rbegin(), shape.rend()})
                          ? "; transpose one of them"
                          : "");
  const ScalarType& type = parameter.type;
  std::vector<std::byte> bytes(count * type.bytes());
  read_values(reader, type, formatted("parameter '{}'", parameter.name), bytes);
  return type.load_all(bytes);
}

Data read_data(const Program& program, const std::vector<NamedFile>& files, const io::TableOptions& tables) {
  std::map<VariableId, const NamedFile*> latest;
  for (const NamedFile& file : files)
    if (const VariableId id = find_array_parameter(program, file.name)) latest[id] = &file;
  Data data;
  for (const auto& [id, file] : latest)
    data.emplace_back(
        id, file->values ? *file->values
                         : read_data(program[id], *open_data(program[id], *file, tables.of(file->path))));
  return data;
}

}  // namespace gcac::run
