#include "runtime/simulation/plane_checkpoint.hpp"

#include <unordered_map>

#include "runtime/simulation/fields.hpp"

namespace gcac::run {
namespace {

using plane::Node;

io::Shape shape_of_tiles(const Program& program, const plane::Tree& tree, FieldId field, std::int64_t count) {
  io::Shape shape = {count};
  for (int axis = program.grids[0].rank - 1; axis >= 0; --axis)
    shape.push_back(tree.box_of(0, {}).length(axis));
  shape.insert(shape.end(), program[field].shape.begin(), program[field].shape.end());
  return shape;
}

Error damaged(const io::NpzReader& archive, std::string_view what) {
  return input_error(archive.name(), "the file is damaged: {}", what);
}

// With the blank one first.
std::vector<Node> load_tiles(const Program& program, plane::Tree& tree, const io::NpzReader& archive) {
  const plane::Box box = tree.box_of(0, {});
  plane::Canvas canvas = {box};
  std::vector<std::unique_ptr<io::ArrayReader>> readers;
  std::vector<std::vector<std::byte>> cells;
  std::int64_t count = 0;
  for (const FieldId field : tree.fields()) {
    const io::Shape& shape =
        readers.emplace_back(archive.open("tiles/" + full_name(program, field)))->layout().shape;
    if (readers.size() == 1 && !shape.empty()) count = shape[0];
    if (shape != shape_of_tiles(program, tree, field, count))
      throw damaged(archive, "its tiles have the wrong shape");
    canvas.fields.push_back(cells.emplace_back(box.cells() * tree.cell_bytes(readers.size() - 1)).data());
  }
  std::vector<Node> tiles = {plane::blank};
  while (std::ssize(tiles) <= count) {
    for (std::size_t n = 0; n < readers.size(); ++n)
      read_values(*readers[n], program[tree.fields()[n]].type, "a tile", cells[n]);
    tiles.push_back(tree.capture(plane::blank, 0, {}, box, canvas));
  }
  return tiles;
}

}  // namespace

// A square's row has its level, and then its children: 0 for a blank one, or else a tile or an earlier row,
// counted from 1. The last is the root.
void save_plane(const Program& program, plane::World& world, io::NpzWriter& archive) {
  plane::Tree& tree = world.tree;
  std::vector<Node> tiles;
  std::vector<Bits> rows;
  std::unordered_map<Node, Bits> numbers = {{plane::blank, 0}};
  const auto number_of = [&](const auto& self, Node node, int level) -> Bits {
    if (const auto known = numbers.find(node); known != numbers.end()) return known->second;
    if (level == 0) {
      tiles.push_back(node);
      return numbers[node] = std::ssize(tiles);
    }
    std::vector<Bits> row = {level};
    for (int child = 0; child < tree.arity(); ++child)
      row.push_back(self(self, tree.children(node)[child], level - 1));
    rows.insert(rows.end(), row.begin(), row.end());
    return numbers[node] = std::ssize(rows) / std::ssize(row);
  };
  number_of(number_of, world.root, world.level);
  archive.begin("plane/corner", {io::Element::I64, {3}});
  archive.write(std::as_bytes(std::span(world.corner)));
  archive.begin("plane/squares",
                {io::Element::I64, {std::ssize(rows) / (1 + tree.arity()), 1 + tree.arity()}});
  archive.write(std::as_bytes(std::span(rows)));
  const plane::Box box = tree.box_of(0, {});
  for (std::size_t n = 0; n < tree.fields().size(); ++n) {
    const FieldId field = tree.fields()[n];
    archive.begin(
        "tiles/" + full_name(program, field),
        {element_for(program[field].type), shape_of_tiles(program, tree, field, std::ssize(tiles))});
    std::vector<std::byte> cells(box.cells() * tree.cell_bytes(n));
    for (const Node tile : tiles) {
      tree.paint(tile, 0, {}, box, tree.canvas_of(field, box, cells.data()));
      archive.write(cells);
    }
  }
}

void load_plane(const Program& program, plane::World& world, const io::NpzReader& archive) {
  plane::Tree& tree = world.tree;
  const std::vector<Node> tiles = load_tiles(program, tree, archive);
  const std::vector<Bits> corner = archive.open("plane/corner")->read_all<Bits>(),
                          rows = archive.open("plane/squares")->read_all<Bits>();
  const std::size_t length = 1 + tree.arity();
  if (corner.size() != 3 || rows.size() % length != 0)
    throw damaged(archive, "its plane has the wrong shape");
  std::vector<Node> nodes = {plane::blank};
  std::vector<Bits> levels = {0};
  for (std::size_t first = 0; first < rows.size(); first += length) {
    const Bits level = rows[first];
    const std::vector<Node>& known = level == 1 ? tiles : nodes;
    plane::Children children = {};
    for (int child = 0; child < tree.arity(); ++child) {
      const auto number = std::size_t(rows[first + 1 + child]);
      if (level < 1 || number >= known.size() || (level > 1 && number > 0 && levels[number] != level - 1))
        throw damaged(archive, formatted("square {} of its plane is not made of earlier ones", nodes.size()));
      children[child] = known[number];
    }
    nodes.push_back(tree.join(children));
    levels.push_back(level);
  }
  if (rows.empty()) return;
  if (!world.can_lie_at(levels.back(), {corner[0], corner[1], corner[2]}))
    throw damaged(archive, "its plane lies beyond the coordinates");
  world.root = nodes.back();
  world.level = int(levels.back());
  world.corner = {corner[0], corner[1], corner[2]};
}

}  // namespace gcac::run
