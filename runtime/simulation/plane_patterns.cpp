#include "runtime/simulation/plane_patterns.hpp"

#include <map>

#include "runtime/cpu/memory.hpp"
#include "runtime/simulation/fields.hpp"

namespace gcac::run {

using patterns::SquareNumber;

void convert_to_states(const Program& program, FieldId field, std::span<const std::byte> cells,
                       std::span<std::uint8_t> states) {
  const ScalarType& type = program[field].type;
  if (type.bytes() == 1 && type.lowest() == 0) {
    std::ranges::copy(cells, std::as_writable_bytes(states).begin());
    return;
  }
  for (std::size_t n = 0; n < states.size(); ++n) {
    const Bits value = type.load(&cells[n * type.bytes()]);
    if (value < 0 || value >= patterns::max_states)
      throw input_error(program.file,
                        "field {} holds {}, and a pattern's states are 0 to 255; save it as .npy",
                        full_name(program, field), value);
    states[n] = std::uint8_t(value);
  }
}

void convert_from_states(const ScalarType& type, std::span<const std::uint8_t> states,
                         std::vector<std::byte>& cells) {
  cells.resize(states.size() * type.bytes());
  io::with_type(element_for(type), [&]<class Number>(Number) {
    for (std::size_t n = 0; n < states.size(); ++n) io::store(cells.data(), n, Number(states[n]));
  });
}

void visit_runs_in(std::span<const std::uint8_t> row, std::int64_t x, std::int64_t y,
                   const patterns::RunVisitor& visitor) {
  for (auto start = row.begin(); start != row.end();) {
    const auto end = std::find_if(start, row.end(), [state = *start](int cell) { return cell != state; });
    if (*start != 0) visitor({x + (start - row.begin()), y, end - start, *start});
    start = end;
  }
}

PlaneField::PlaneField(const Program& program, plane::World& world, FieldId field)
    : program_(program), world_(world), field_(field), type_(program[field].type) {}

plane::Canvas PlaneField::canvas_of(const plane::Box& box, std::vector<std::byte>& cells) const {
  cells.resize(box.cells() * type_.bytes());
  return world_.tree.canvas_of(field_, box, cells.data());
}

void PlaneField::load(const patterns::Pattern& pattern, patterns::Point offset) {
  plane::Tree& tree = world_.tree;
  if (!pattern.tree || tree.arity() != 4 || world_.root != plane::blank) return load_runs(pattern, offset);
  const plane::Box box = tree.box_of(0, {});
  std::vector<std::byte> cells;
  const auto tile = [&](const patterns::Tile& states) {
    convert_from_states(type_, states, cells);
    return tree.capture(plane::blank, 0, {}, box, canvas_of(box, cells));
  };
  const auto join = [&](const patterns::Quarters& quarters) {
    plane::Children children = {};
    std::ranges::copy(quarters, children.begin());
    return tree.join(children);
  };
  world_.root = plane::Node(pour(*pattern.tree, {tile, join}));
  world_.level = pattern.tree->level - patterns::tile_level;
  world_.corner = {offset[0], offset[1], 0};
}

// Runs come from the top down, so only one row of tiles is open at a time.
void PlaneField::load_runs(const patterns::Pattern& pattern, patterns::Point offset) {
  const Coordinates size = world_.tree.box_of(0, {}).high;
  const auto start_of = [&](std::int64_t position, int axis) {
    return position - ((position % size[axis]) + size[axis]) % size[axis];
  };
  std::map<std::int64_t, std::vector<std::uint8_t>> tiles;
  std::int64_t top = 0;
  std::vector<std::byte> cells;
  const auto close_row = [&] {
    for (const auto& [left, states] : std::exchange(tiles, {})) {
      convert_from_states(type_, states, cells);
      world_.write(canvas_of(plane::Box::at({left, top, 0}, size), cells));
    }
  };
  pattern.visit([&](const patterns::Run& run) {
    const std::int64_t y = run.y + offset[1], end = run.x + offset[0] + run.length;
    if (start_of(y, 1) != top) close_row();
    top = start_of(y, 1);
    if (run.length > 1 << 20) cpu::require_memory(double(run.length) * double(size[1] + 16), pattern.name);
    for (std::int64_t x = run.x + offset[0]; x < end;) {
      const std::int64_t left = start_of(x, 0), count = std::min(end, left + size[0]) - x;
      std::vector<std::uint8_t>& states = tiles.try_emplace(left, size[0] * size[1]).first->second;
      std::fill_n(&states[(y - top) * size[0] + x - left], count, run.state);
      x += count;
    }
  });
  close_row();
}

std::vector<std::uint8_t> PlaneField::states_of(plane::Node tile) {
  const plane::Box box = world_.tree.box_of(0, {});
  std::vector<std::byte> cells;
  world_.tree.paint(tile, 0, {}, box, canvas_of(box, cells));
  std::vector<std::uint8_t> states(box.cells());
  convert_to_states(program_, field_, cells, states);
  return states;
}

void PlaneField::visit_runs(const plane::Box& box, const patterns::RunVisitor& visitor) {
  const Coordinates size = world_.tree.box_of(0, {}).high;
  world_.visit_rows([&](const plane::World::Tiles& tiles) {
    std::vector<std::vector<std::uint8_t>> states;
    for (const auto& [node, corner] : tiles) states.push_back(states_of(node));
    for (std::int64_t y = 0; y < size[1]; ++y)
      for (std::size_t n = 0; n < tiles.size(); ++n)
        visit_runs_in(std::span(states[n]).subspan(y * size[0], size[0]), tiles[n].second[0] - box.low[0],
                      tiles[n].second[1] + y - box.low[1], visitor);
  });
}

patterns::TreeSource PlaneField::as_tree() {
  world_.shrink();
  const auto quarters = [this](SquareNumber square) {
    const plane::Children children = world_.tree.children(plane::Node(square));
    return patterns::Quarters{children[0], children[1], children[2], children[3]};
  };
  const auto tile = [this](SquareNumber square) {
    patterns::Tile states;
    std::ranges::copy(states_of(plane::Node(square)), states.begin());
    return states;
  };
  return {world_.root, world_.level + patterns::tile_level, quarters, tile};
}

}  // namespace gcac::run
