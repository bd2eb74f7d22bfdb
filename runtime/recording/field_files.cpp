#include "runtime/recording/field_files.hpp"

#include <algorithm>

#include "runtime/io/npz.hpp"
#include "runtime/io/vtk.hpp"
#include "runtime/render/painter.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/window.hpp"
#include "runtime/support/words.hpp"

namespace gcac::run {
namespace {

// Where a field and a view share a name, data is of the field and a picture is of the view.
FieldId data_field(const Program& program, const std::string& name, const std::string& path) {
  for (const FieldId field : state_fields(program))
    if (program[field].name == name) return find_field(program, name);
  if (!name.empty() && find_subject(program, name).view != nullptr)
    throw call_error("'{}' is a view, so save it as .png, .gif or .mp4, not as {}", name, path);
  return find_field(program, name);
}

void save_npz(Simulation& simulation, const std::vector<FieldId>& fields, const std::string& path) {
  const Program& program = simulation.program();
  io::NpzWriter archive(path);
  for (const FieldId field : fields) {
    archive.begin(short_name(program, field), layout_of(program, simulation.state(), field));
    save_field(simulation, field, archive);
  }
  archive.commit();
}

std::unique_ptr<io::ArrayWriter> create_vti(Simulation& simulation, const std::vector<FieldId>& fields,
                                            const std::string& path) {
  const Program& program = simulation.program();
  std::vector<io::NamedLayout> arrays;
  for (const FieldId field : fields) {
    const auto is_namesake = [&](FieldId other) { return program[other].name == program[field].name; };
    arrays.push_back(
        {std::ranges::count_if(fields, is_namesake) > 1 ? full_name(program, field) : program[field].name,
         layout_of(program, simulation.state(), field)});
  }
  return io::create_vtk(path, arrays, program[program[fields[0]].grid].rank);
}

}  // namespace

bool holds_several_fields(std::string_view path) {
  const std::string extension = extension_of(path);
  return extension == ".vti" || extension == ".npz" || extension == ".nc";
}

std::vector<FieldId> fields_of(const Program& program, const State& state, const NamedFile& output) {
  const std::string extension = extension_of(output.path);
  // Without a grid, there are still the observations.
  if (output.name.empty() && extension == ".nc") return state_fields(program);
  std::vector<FieldId> fields;
  for (const std::string& name : split(output.name, ',')) {
    if (name.empty() && !output.name.empty())
      throw call_error("the list '{}' for {} has an empty name", output.name, output.path);
    fields.push_back(data_field(program, name, output.path));
    if (std::ranges::count(fields, fields.back()) > 1)
      throw call_error("'{}' is named twice for {}", name, output.path);
  }
  const Grid& first = program[program[fields[0]].grid];
  if (output.name.empty() && extension == ".npz") return state_fields(program);
  if (output.name.empty() && extension == ".vti") return first.fields;
  for (const FieldId field : fields)
    if (const Grid& grid = program[program[field].grid];
        extension == ".vti" && (grid.rank != first.rank || state.extents(grid) != state.extents(first)))
      throw call_error(
          "{} and {} differ in size, so they cannot share {}; save them as .nc or .npz, or apart",
          full_name(program, fields[0]), full_name(program, field), output.path);
  return fields;
}

void save_fields(Simulation& simulation, const std::vector<FieldId>& fields, const std::string& path) {
  warn_of_cells_outside(simulation, path);
  if (extension_of(path) == ".npz") return save_npz(simulation, fields, path);
  const std::unique_ptr<io::ArrayWriter> writer =
      extension_of(path) == ".vti"
          ? create_vti(simulation, fields, path)
          : io::create_array(path, layout_of(simulation.program(), simulation.state(), fields[0]));
  for (const FieldId field : fields) save_field(simulation, field, *writer);
  writer->commit();
}

}  // namespace gcac::run
