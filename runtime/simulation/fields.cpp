#include "runtime/simulation/fields.hpp"

#include <algorithm>

#include "runtime/simulation/data.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

constexpr std::int64_t block_bytes = 16 << 20;

// Dark is `true`, and a real runs from 0 for black to 1 for white.
void read_shades(io::ArrayReader& image, const ScalarType& type, std::span<std::byte> cells) {
  std::vector<std::uint16_t> levels(cells.size() / type.bytes());
  image.read(std::span(levels));
  const auto white = double(image.white());
  const Type computed = type.computed();
  for (std::size_t n = 0; n < levels.size(); ++n)
    type.store(&cells[n * type.bytes()],
               computed == Type::Bool ? Bits(2 * levels[n] < white) : bits_of(computed, levels[n] / white));
}

}  // namespace

std::string full_name(const Program& program, FieldId field) {
  return formatted("{}.{}", program[program[field].grid].name, program[field].name);
}

std::string short_name(const Program& program, FieldId field) {
  const auto is_namesake = [&](FieldId other) { return program[other].name == program[field].name; };
  return std::ranges::count_if(state_fields(program), is_namesake) > 1 ? full_name(program, field)
                                                                       : program[field].name;
}

FieldId find_field(const Program& program, const std::string& name) {
  FieldId found;
  std::vector<std::string> names;
  for (const FieldId field : state_fields(program)) {
    names.push_back(full_name(program, field));
    if (name.empty() || name == names.back()) return field;
    if (name != program[field].name) continue;
    if (found)
      throw call_error("'{}' could be {} or {}; name the grid too", name, full_name(program, found),
                       names.back());
    found = field;
  }
  if (names.empty()) throw call_error("{} has no grid to load or save", program.name);
  for (const View& view : program.views) names.push_back("the view " + view.name);
  for (const VariableId id : array_parameters(program)) names.push_back("the parameter " + program[id].name);
  if (!found)
    throw call_error("{} has no field '{}'; it has {}. If this is part of a file's name, write ./ before it",
                     program.name, name, joined(names, ", "));
  return found;
}

io::Element element_for(const ScalarType& type) {
  const Type computed = type.computed();
  const char kind = computed == Type::Bool ? 'b' : is_real(computed) ? 'f' : type.lowest() < 0 ? 'i' : 'u';
  return io::element_of(kind, type.bytes());
}

io::Limits limits_of(const ScalarType& type, std::string_view holder) {
  if (is_real(type.computed())) return {.holder = formatted("{}, which is {}", holder, type.name())};
  return {type.lowest(), type.highest(),
          formatted("{}, which holds whole numbers from {} to {}", holder, type.lowest(), type.highest())};
}

io::Purpose::Values purpose_of(const ScalarType& type) {
  using Values = io::Purpose::Values;
  return type.computed() == Type::Int    ? Values::Integers
         : type.computed() == Type::Bool ? Values::Truths
                                         : Values::Any;
}

void read_values(io::ArrayReader& reader, const ScalarType& type, std::string_view holder,
                 std::span<std::byte> elements) {
  if (reader.white() > 0 && type.computed() != Type::Int)
    read_shades(reader, type, elements);
  else
    reader.read_as(element_for(type), elements, limits_of(type, holder));
}

io::Layout layout_of(const Program& program, const State& state, FieldId field) {
  const Grid& grid = program[program[field].grid];
  const Coordinates extents = state.extents(grid);
  io::Shape shape(extents.rend() - grid.rank, extents.rend());
  shape.insert(shape.end(), program[field].shape.begin(), program[field].shape.end());
  return {element_for(program[field].type), shape};
}

std::int64_t cell_count(const State& state, const Grid& grid) {
  const Coordinates extents = state.extents(grid);
  return extents[0] * extents[1] * extents[2];
}

void for_each_block(Simulation& simulation, FieldId field, std::int64_t first, std::int64_t count,
                    const BlockVisitor& visit) {
  const Program& program = simulation.program();
  const std::int64_t cell_bytes = program[field].cell_bytes();
  const std::int64_t width = simulation.state().extents(program[program[field].grid])[0];
  std::int64_t block = std::max<std::int64_t>(block_bytes / cell_bytes, 1);
  if (block > width) block -= block % width;
  std::vector<std::byte> cells(std::min(block, count) * cell_bytes);
  for (std::int64_t done = 0; done < count; done += block)
    visit(first + done, std::span(cells).first(std::min(block, count - done) * cell_bytes));
}

void load_field(Simulation& simulation, FieldId field, io::ArrayReader& reader) {
  const Program& program = simulation.program();
  const std::int64_t count = cell_count(simulation.state(), program[program[field].grid]);
  for_each_block(simulation, field, 0, count, [&](std::int64_t first, std::span<std::byte> cells) {
    read_values(reader, program[field].type, "field " + full_name(program, field), cells);
    simulation.engine().write(field, first, cells);
  });
}

void save_field(Simulation& simulation, FieldId field, io::ArrayWriter& writer) {
  read_field(simulation, field, [&](std::span<const std::byte> cells) { writer.write(cells); });
}

void read_field(Simulation& simulation, FieldId field,
                const std::function<void(std::span<const std::byte> cells)>& take) {
  const Program& program = simulation.program();
  const std::int64_t count = cell_count(simulation.state(), program[program[field].grid]);
  for_each_block(simulation, field, 0, count, [&](std::int64_t first, std::span<std::byte> cells) {
    simulation.read(field, first, cells);
    take(cells);
  });
}

}  // namespace gcac::run
