// A macrocell file is a quadtree whose equal squares are shared. It is kept as one, because a few lines can
// describe more cells than any memory holds.

#include <algorithm>
#include <memory>
#include <vector>

#include "runtime/patterns/formats.hpp"

namespace gcac::patterns {
namespace {

constexpr int max_level = 60;

// 2^level cells a side.
struct Square {
  int level = 0;
  // North-west, north-east, south-west, south-east: squares, or at level 1 states. 0 is empty either way.
  std::array<std::int64_t, 4> quarters = {};
  std::uint64_t picture = 0;  // In place of quarters: 8 by 8 cells, a byte a row.
  Box live;
  int highest_state = 0;
};

struct PlacedSquare {
  std::int64_t index;  // At level 0, a state.
  std::int64_t x;
};

class Quadtree {
 public:
  void add_picture(const Lines& lines) {
    Square square{.level = picture_level};
    std::int64_t x = 0;
    std::int64_t y = 0;
    for (const char letter : lines.line()) {
      if (letter == '$') {
        x = 0;
        ++y;
        continue;
      }
      if (x > 7 || y > 7 || (letter != '.' && letter != '*'))
        throw input_error(lines.place(), "a leaf must be at most 8 by 8 cells, written with ., * and $");
      if (letter == '*') {
        square.picture |= std::uint64_t(1) << (8 * y + x);
        square.live.include({{x, y}, {x + 1, y + 1}});
        square.highest_state = 1;
      }
      ++x;
    }
    squares_.push_back(square);
  }

  void add_node(const Lines& lines) {
    const auto parts = words(lines.line());
    if (parts.size() != 5)
      throw input_error(lines.place(), "a node must be five numbers, not {}", excerpt(lines.line()));
    Square square{.level = int(lines.number(parts[0], "a node's level", 1, max_level))};
    const std::int64_t half = std::int64_t(1) << (square.level - 1);
    for (int k = 0; k < 4; ++k) {
      const std::int64_t index =
          square.level == 1 ? lines.number(parts[k + 1], "a state", 0, max_states - 1)
                            : lines.number(parts[k + 1], "an earlier node", 0, std::ssize(squares_) - 1);
      if (index == 0) continue;
      const Square quarter =
          square.level == 1 ? Square{.live = {{0, 0}, {1, 1}}, .highest_state = int(index)} : squares_[index];
      if (quarter.level != square.level - 1)
        throw input_error(lines.place(), "node {} is not a quarter of a node of level {}", index,
                          square.level);
      if (quarter.live.empty()) continue;
      square.quarters[k] = index;
      square.live.include(quarter.live.moved({k % 2 * half, k / 2 * half}));
      square.highest_state = std::max(square.highest_state, quarter.highest_state);
    }
    squares_.push_back(square);
  }

  const Square& root() const { return squares_.back(); }

  void visit(const RunVisitor& visitor) const {
    if (!root().live.empty()) visit_band({{std::ssize(squares_) - 1, 0}}, root().level, 0, visitor);
  }

  static TreeSource source_of(const std::shared_ptr<const Quadtree>& tree) {
    const auto quarters = [tree](SquareNumber square) {
      Quarters numbers;
      std::ranges::copy(tree->squares_[square].quarters, numbers.begin());
      return numbers;
    };
    const auto tile = [tree](SquareNumber square) {
      Tile states = {};
      tree->visit_band({{std::int64_t(square), 0}}, tile_level, 0,
                       [&](const Run& run) { states[run.y * tile_side + run.x] = run.state; });
      return states;
    };
    return {tree->squares_.size() - 1, tree->root().level, quarters, tile};
  }

 private:
  // A band is the non-empty squares of one level that lie side by side. Halving it gives the rows in order.
  void visit_band(const std::vector<PlacedSquare>& band, int level, std::int64_t y,
                  const RunVisitor& visitor) const {
    if (level == 0) {
      for (const auto& [state, x] : band) visitor({x, y, 1, int(state)});
      return;
    }
    const std::int64_t half = std::int64_t(1) << (level - 1);
    for (const int lower : {0, 1}) {
      std::vector<PlacedSquare> halves;
      for (const auto& [index, x] : band)
        for (const int right : {0, 1})
          if (const std::int64_t quarter = squares_[index].quarters[2 * lower + right])
            halves.push_back({quarter, x + right * half});
      if (!halves.empty()) visit_band(halves, level - 1, y + lower * half, visitor);
    }
    if (level != picture_level) return;
    for (int row = 0; row < 8; ++row)
      for (const auto& [index, x] : band)
        for (int column = 0; column < 8; ++column)
          if (squares_[index].picture >> (8 * row + column) & 1) visitor({x + column, y + row, 1});
  }

  std::vector<Square> squares_ = {Square{}};
};

}  // namespace

void read_macrocell(const Text& text, Pattern& pattern) {
  Quadtree tree;
  Lines lines(*text, pattern.name);
  while (lines.next() && !begins_with(lines.line(), "[m2]")) continue;
  bool has_pictures = false;
  bool has_states = false;
  while (lines.next()) {
    const std::string_view line = lines.line();
    if (begins_with(line, "#frames"))
      throw input_error(lines.place(), "a macrocell timeline is not supported");
    if (begins_with(line, "#r ")) set_rule(pattern, line.substr(3), lines);
    if (begins_with(line, "#g ")) pattern.is_odd_generation = is_odd(line);
    if (line.empty() || line[0] == '#') continue;
    if (is_digit(line[0]))
      tree.add_node(lines);
    else
      tree.add_picture(lines);
    has_pictures = has_pictures || !is_digit(line[0]);
    has_states = has_states || tree.root().level == 1;
    if (has_pictures && has_states)
      throw input_error(lines.place(), "two-state and multi-state leaves are mixed");
  }
  // Golly puts the first cell of the root's south-east quarter at (0, 1).
  const std::int64_t half = (std::int64_t(1) << tree.root().level) / 2;
  pattern.origin = Point{-half, 1 - half};
  pattern.live = tree.root().live;
  pattern.highest_state = tree.root().highest_state;
  const auto whole = std::make_shared<const Quadtree>(std::move(tree));
  pattern.visit = [whole](const RunVisitor& visitor) { whole->visit(visitor); };
  if (whole->root().level > tile_level) pattern.tree = Quadtree::source_of(whole);
}

}  // namespace gcac::patterns
