#include "runtime/plane/world.hpp"

#include <unordered_map>

#include "runtime/support/error.hpp"

namespace gcac::plane {
namespace {

constexpr std::int64_t farthest = std::int64_t(1) << 62;

}  // namespace

World::World(const Program& program, const State& state) : tree(program, state) {}

bool World::can_lie_at(std::int64_t at_level, const Coordinates& at_corner) const {
  if (at_level >= 62 || tree.side(0) > farthest >> at_level) return false;
  Coordinates bounded = at_corner;
  for (const int axis : tree.axes())
    if (std::int64_t& low = bounded[axis]; low >= -farthest && low <= farthest - tree.side(int(at_level)))
      low = 0;
  return bounded == Coordinates();
}

void World::grow() {
  Coordinates outer = corner;
  for (const int axis : tree.axes()) outer[axis] -= tree.side(level) / 2;
  if (!can_lie_at(level + 1, outer))
    throw machine_error("the pattern has spread too far for coordinates of 64 bits");
  const Children old = tree.children(root);
  Children parts = {};
  for (int child = 0; child < tree.arity(); ++child) {
    Children inner = {};
    inner[tree.arity() - 1 - child] = old[child];
    parts[child] = tree.join(inner);
  }
  root = tree.join(parts);
  corner = outer;
  ++level;
}

void World::grow_to_level(int least) {
  while (level < least) grow();
}

void World::grow_around(const Box& box) {
  while (tree.box_of(level, corner).within(box) != box) grow();
}

void World::shrink() {
  const auto is_centred = [&] {
    const Children parts = tree.children(root);
    for (int child = 0; child < tree.arity(); ++child) {
      Children outer = tree.children(parts[child]);
      outer[tree.arity() - 1 - child] = blank;
      if (outer != Children()) return false;
    }
    return true;
  };
  for (; level > 1 && is_centred(); --level) {
    root = centre_of(root);
    corner = corner_of_centre(level, corner);
  }
}

Node World::centre_of(Node node) {
  Children parts = tree.children(node);
  for (int child = 0; child < tree.arity(); ++child)
    parts[child] = tree.children(parts[child])[tree.arity() - 1 - child];
  return tree.join(parts);
}

Coordinates World::corner_of_centre(int of_level, Coordinates of_corner) const {
  for (const int axis : tree.axes()) of_corner[axis] += tree.side(of_level) / 4;
  return of_corner;
}

void World::read(const Canvas& canvas) {
  grow_around(canvas.box);
  tree.paint(root, level, corner, canvas.box, canvas);
}

void World::write(const Canvas& canvas) {
  grow_around(canvas.box);
  root = tree.capture(root, level, corner, canvas.box, canvas);
}

Box World::live_box() {
  std::unordered_map<Node, Box> known = {{blank, {}}};
  const auto of = [&](const auto& self, Node node, int at) -> Box {
    if (const auto found = known.find(node); found != known.end()) return found->second;
    Box live = at == 0 ? tree.live_box(node) : Box();
    for (int child = 0; at > 0 && child < tree.arity(); ++child)
      live = live.joined(self(self, tree.children(node)[child], at - 1).moved(tree.corner_of(child, at, {})));
    return known[node] = live;
  };
  return root == blank ? Box() : of(of, root, level).moved(corner);
}

double World::live_squares(int of_level) const {
  std::unordered_map<Node, double> known = {{blank, 0}};
  const auto in = [&](const auto& self, Node node, int at) -> double {
    if (const auto found = known.find(node); found != known.end()) return found->second;
    if (at <= of_level) return 1;
    double count = 0;
    for (const Node child : tree.children(node)) count += self(self, child, at - 1);
    return known[node] = count;
  };
  return in(in, root, level);
}

void World::visit_rows(const std::function<void(const Tiles&)>& visit) {
  const int halves = tree.axes().back() == 1 ? 2 : 1, across = tree.arity() / halves;
  const auto split = [&](const auto& self, const Tiles& row, int at) -> void {
    if (at == 0) return visit(row);
    for (int half = 0; half < halves; ++half) {
      Tiles parts;
      for (const auto& [node, place] : row)
        for (int child = half * across; child < (half + 1) * across; ++child)
          if (const Node part = tree.children(node)[child]; part != blank)
            parts.emplace_back(part, tree.corner_of(child, at, place));
      if (!parts.empty()) self(self, parts, at - 1);
    }
  };
  split(split, {{root, corner}}, level);
}

}  // namespace gcac::plane
