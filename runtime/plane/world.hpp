#pragma once

#include <functional>

#include "runtime/plane/tree.hpp"

namespace gcac::plane {

// The cells of an endless plane: one square of a tree, with blank space all around it.
class World {
 public:
  World(const Program& program, const State& state);

  Tree tree;
  Node root = blank;
  int level = 3;
  Coordinates corner = {};

  // Whether coordinates can hold such a square.
  bool can_lie_at(std::int64_t at_level, const Coordinates& at_corner) const;

  // Each doubles the square about its centre, as often as it takes.
  void grow_to_level(int least);
  void grow_around(const Box& box);
  // To the least square about its centre that has all the live cells.
  void shrink();

  // The middle half of a square of level 2 or more.
  Node centre_of(Node node);
  // Of that, in a square of this level.
  Coordinates corner_of_centre(int of_level, Coordinates of_corner) const;

  void read(const Canvas& canvas);
  void write(const Canvas& canvas);

  // The smallest box around the cells that are not blank.
  Box live_box();
  // How many squares of a level are not blank.
  double live_squares(int of_level) const;
  // In two dimensions, each row of tiles that are not blank, from the top. A tile comes with its corner.
  using Tiles = std::vector<std::pair<Node, Coordinates>>;
  void visit_rows(const std::function<void(const Tiles&)>& visit);

 private:
  void grow();
};

}  // namespace gcac::plane
