#include "runtime/simulation/painting.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/engine/compiled_engine.hpp"
#include "runtime/patterns/pattern.hpp"
#include "runtime/plane/plane_engine.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/plane_patterns.hpp"
#include "runtime/support/files.hpp"

namespace gcac::run {
namespace {

constexpr double most_stamped_elements = 1 << 26;

struct Stamp {
  std::array<std::int64_t, 2> size = {};
  std::vector<std::byte> cells;
};

// From `first` along x.
void write_row(Simulation& simulation, FieldId id, const Coordinates& first, std::span<std::byte> cells) {
  const Field& field = simulation.program()[id];
  const Grid& grid = simulation.program()[field.grid];
  const Coordinates extents = simulation.state().extents(grid);
  const std::int64_t cell_bytes = field.cell_bytes();
  const plane::Box row = plane::Box::at(first, {std::ssize(cells) / cell_bytes, 1, 1});
  plane::Box bounds = row;
  for (const int axis : {0, 1, 2})
    if (!grid.endless[axis]) std::tie(bounds.low[axis], bounds.high[axis]) = std::pair(0, extents[axis]);
  const plane::Box inside = row.within(bounds);
  if (inside.empty()) return;
  cells = cells.subspan((inside.low[0] - first[0]) * cell_bytes, inside.cells() * cell_bytes);
  if (plane::World* world = plane::world_of(simulation.engine()))
    return world->write(world->tree.canvas_of(id, inside, cells.data()));
  // A write from cell 0 would be taken for the start of a whole field.
  if (DeviceFields* fields = device_fields(simulation.engine())) fields->admit(id, 1, cells);
  simulation.engine().write(id, number_of(inside.low, extents), cells);
}

std::vector<std::byte> repeated(const Field& field, std::span<const Bits> elements, std::int64_t count) {
  const std::vector<std::byte> cell = field.type.store_all(elements);
  std::vector<std::byte> cells(count * cell.size());
  for (std::size_t at = 0; at < cells.size(); at += cell.size()) std::ranges::copy(cell, &cells[at]);
  return cells;
}

void require_modest_size(const Field& field, const std::array<std::int64_t, 2>& size,
                         const std::string& name) {
  if (double(size[0]) * double(size[1]) * double(field.length()) > most_stamped_elements)
    throw input_error(name, "it is {}x{} cells, too many to drop; start from it with --input", size[0],
                      size[1]);
}

Stamp stamp_of_pattern(const Program& program, FieldId id, const patterns::Pattern& pattern) {
  const Field& field = program[id];
  if (!field.shape.empty())
    throw input_error(pattern.name, "a pattern fills a scalar field, and {} is an array",
                      full_name(program, id));
  if (!is_real(field.type.computed()) && pattern.highest_state > field.type.highest())
    throw input_error(pattern.name, "the pattern's state {} does not fit {}", pattern.highest_state,
                      limits_of(field.type, "field " + full_name(program, id)).holder);
  Stamp stamp = {{pattern.live.length(0), pattern.live.length(1)}};
  require_modest_size(field, stamp.size, pattern.name);
  std::vector<std::uint8_t> states(stamp.size[0] * stamp.size[1]);
  pattern.visit([&](const patterns::Run& run) {
    std::fill_n(&states[(run.y - pattern.live.low[1]) * stamp.size[0] + run.x - pattern.live.low[0]],
                run.length, run.state);
  });
  convert_from_states(field.type, states, stamp.cells);
  return stamp;
}

Stamp stamp_of_array(const Program& program, FieldId id, io::ArrayReader& reader) {
  const Field& field = program[id];
  io::Shape shape = reader.layout().shape;
  if (shape.size() == 1 + field.shape.size()) shape.insert(shape.begin(), 1);
  if (shape.size() < 2 || io::Shape(shape.begin() + 2, shape.end()) != field.shape)
    throw input_error(reader.name(), "its shape is {}, which is not rows and columns of field {}",
                      io::shape_text(reader.layout().shape), full_name(program, id));
  Stamp stamp = {{shape[1], shape[0]}};
  require_modest_size(field, stamp.size, reader.name());
  stamp.cells.resize(reader.layout().count() * field.type.bytes());
  read_values(reader, field.type, "field " + full_name(program, id), stamp.cells);
  return stamp;
}

Stamp shrunk(const Stamp& large, double factor, std::int64_t cell_bytes) {
  Stamp small;
  for (const int axis : {0, 1})
    small.size[axis] = std::max<std::int64_t>(std::llround(double(large.size[axis]) / factor), 1);
  const auto source = [&](int axis, std::int64_t at) {
    return (2 * at + 1) * large.size[axis] / (2 * small.size[axis]);
  };
  for (std::int64_t y = 0; y < small.size[1]; ++y)
    for (std::int64_t x = 0; x < small.size[0]; ++x) {
      const std::byte* const cell = &large.cells[(source(1, y) * large.size[0] + source(0, x)) * cell_bytes];
      small.cells.insert(small.cells.end(), cell, cell + cell_bytes);
    }
  return small;
}

}  // namespace

void paint(Simulation& simulation, FieldId id, const Stroke& stroke, std::span<const Bits> elements) {
  const Field& field = simulation.program()[id];
  const bool is_hexagonal = simulation.program()[field.grid].hexagonal;
  const auto indent = [&](std::int64_t y) { return is_hexagonal ? 0.5 * double(y & 1) : 0; };
  const double radius = double(stroke.width) / 2, row_height = is_hexagonal ? std::sqrt(0.75) : 1;
  const std::int64_t across = stroke.to[0] - stroke.from[0], down = stroke.to[1] - stroke.from[1],
                     length = std::max({std::abs(across), std::abs(down), std::int64_t(1)}),
                     reach = std::int64_t(radius / row_height);
  if (length > Stroke::longest) throw call_error("a stroke is at most {} cells long", Stroke::longest);
  // The shape is convex, so each row has one span.
  std::map<std::int64_t, std::pair<std::int64_t, std::int64_t>> spans;
  for (std::int64_t n = 0; n <= length; ++n) {
    const std::int64_t x = stroke.from[0] + std::llround(double(across * n) / double(length)),
                       y = stroke.from[1] + std::llround(double(down * n) / double(length));
    for (std::int64_t dy = -reach; dy <= reach; ++dy) {
      const double half = std::sqrt(std::max(radius * radius - std::pow(double(dy) * row_height, 2), 0.0)) +
                          1e-9,
                   shift = indent(y) - indent(y + dy);
      const std::int64_t first = x + std::int64_t(std::ceil(shift - half)),
                         last = x + std::int64_t(std::floor(shift + half));
      if (first > last) continue;
      auto& span = spans.try_emplace(y + dy, first, last).first->second;
      span = {std::min(span.first, first), std::max(span.second, last)};
    }
  }
  for (const auto& [y, span] : spans) {
    std::vector<std::byte> cells = repeated(field, elements, span.second - span.first + 1);
    write_row(simulation, id, {span.first, y, stroke.from[2]}, cells);
  }
}

void stamp(Simulation& simulation, FieldId id, std::string bytes, const std::string& name,
           Coordinates centre) {
  const Program& program = simulation.program();
  const Grid& grid = program[program[id].grid];
  const Coordinates extents = simulation.state().extents(grid);
  const bool is_array =
      std::ranges::count(std::array{".png", ".pbm", ".pgm", ".ppm", ".npy"}, extension_of(name)) > 0;
  Stamp made = is_array
                   ? stamp_of_array(program, id,
                                    *io::parse_array(std::move(bytes), name, {purpose_of(program[id].type)}))
                   : stamp_of_pattern(program, id, patterns::parse_pattern(std::move(bytes), name));
  if (made.cells.empty()) throw input_error(name, "it has no cells");
  double excess = 1;
  for (const int axis : {0, 1})
    if (!grid.endless[axis]) excess = std::max(excess, double(made.size[axis]) / double(extents[axis]));
  if (excess > 1 && !is_array)
    throw input_error(name, "the pattern is {}x{} cells, and the grid only {}x{}", made.size[0], made.size[1],
                      extents[0], extents[1]);
  const std::int64_t cell_bytes = program[id].cell_bytes();
  if (excess > 1) made = shrunk(made, excess, cell_bytes);
  for (const int axis : {0, 1}) {
    centre[axis] -= made.size[axis] / 2;
    if (!grid.endless[axis])
      centre[axis] = std::clamp<std::int64_t>(centre[axis], 0, extents[axis] - made.size[axis]);
  }
  for (std::int64_t y = 0, row_bytes = made.size[0] * cell_bytes; y < made.size[1]; ++y)
    write_row(simulation, id, {centre[0], centre[1] + y, centre[2]},
              std::span(made.cells).subspan(y * row_bytes, row_bytes));
}

void clear(Simulation& simulation, FieldId id) {
  if (plane::World* world = plane::world_of(simulation.engine())) {
    world->root = plane::blank;
    return;
  }
  const Field& field = simulation.program()[id];
  std::vector<std::byte> blank;
  for_each_block(simulation, id, 0, cell_count(simulation.state(), simulation.program()[field.grid]),
                 [&](std::int64_t first, std::span<std::byte> cells) {
                   if (blank.size() != cells.size())
                     blank = repeated(field, simulation.state()[field.initial],
                                      std::ssize(cells) / field.cell_bytes());
                   simulation.engine().write(id, first, blank);
                 });
}

}  // namespace gcac::run
