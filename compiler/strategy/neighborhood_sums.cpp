#include "compiler/strategy/neighborhood_sums.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/passes/facts.hpp"

namespace gcac::strategy {
namespace {

// A strip keeps each row's sum until its last use, and more rows than this would spill registers. A
// column's sum needs only the cells themselves kept, and is shifted instead.
constexpr std::size_t most_shared_rows = 4;
// From this many equal columns, it pays to add them three at a time first.
constexpr std::size_t least_columns_for_threes = 6;

using Positions = std::set<std::int64_t>;
// The positions along one axis, for each line in that direction. A line is its offset along the others.
using Lines = std::map<Coordinates, Positions>;

// Takes the cells of one plane that have one weight out of a sum, and puts their lines' sums in a heap.
class LineAdder {
 public:
  LineAdder(logic::Network& network, const Translate& translate, WeightedSum& rest, BitHeap& heap,
            logic::NodeId home, std::uint64_t weight)
      : network_(network), translate_(translate), rest_(rest), heap_(heap), home_(home), weight_(weight) {}

  void add(const std::vector<Coordinates>& offsets) {
    const Lines rows = lines_along(0, offsets);
    const bool is_flat =
        std::ranges::all_of(offsets, [](const Coordinates& offset) { return offset[2] == 0; });
    if (is_flat && rows.size() > most_shared_rows) return add_columns(lines_along(1, offsets));
    for (const auto& [row, positions] : rows) {
      if (positions.size() < 2 || count_like(rows, positions) < 2) continue;
      take_out(0, row, positions);
      put_in(sum_along(0, row, positions), {});
    }
  }

 private:
  static std::ptrdiff_t count_like(const Lines& lines, const Positions& positions) {
    return std::ranges::count(lines, positions, &Lines::value_type::second);
  }

  // The centre joins its line if that makes the line like another, and so is taken off again afterwards.
  static Lines lines_along(int axis, const std::vector<Coordinates>& offsets) {
    Lines lines;
    for (Coordinates offset : offsets) {
      const std::int64_t position = std::exchange(offset[axis], 0);
      lines[offset].insert(position);
    }
    Positions completed = lines[{}];
    completed.insert(0);
    if (completed.size() > 1 && count_like(lines, completed) > 0) lines[{}] = completed;
    return lines;
  }

  logic::Signal at(logic::Signal signal, const Coordinates& offset) const {
    return offset == Coordinates() ? signal : translate_(signal, offset);
  }
  logic::Signal cell(int axis, Coordinates line, std::int64_t position) const {
    line[axis] = position;
    return at(logic::Signal(home_), line);
  }

  std::vector<logic::Signal> sum_along(int axis, const Coordinates& line, const Positions& positions) const {
    BitHeap heap(network_, passes::Range{0, std::ssize(positions)}.bits());
    for (const std::int64_t position : positions) heap.add(cell(axis, line, position), 1);
    return heap.total(true);
  }

  void take_out(int axis, const Coordinates& line, const Positions& positions) {
    for (const std::int64_t position : positions) rest_.add(cell(axis, line, position), -weight_);
  }

  void put_in(const std::vector<logic::Signal>& bits, const Coordinates& offset) {
    for (std::size_t bit = 0; bit < bits.size(); ++bit) heap_.add(at(bits[bit], offset), weight_ << bit);
  }

  void add_columns(const Lines& columns) {
    std::map<Positions, Positions> places;  // Along x, of each kind of column.
    for (const auto& [column, positions] : columns)
      if (positions.size() > 1) places[positions].insert(column[0]);
    for (auto& [positions, left] : places) {
      for (const std::int64_t dx : left) take_out(1, {dx, 0, 0}, positions);
      const std::vector<logic::Signal> one = sum_along(1, {}, positions);
      if (left.size() >= least_columns_for_threes) add_threes(one, std::ssize(positions), left);
      for (const std::int64_t dx : left) put_in(one, {dx, 0, 0});
    }
  }

  // Removes from `left` the places that it has covered.
  void add_threes(const std::vector<logic::Signal>& one, std::int64_t height, Positions& left) {
    BitHeap heap(network_, passes::Range{0, 3 * height}.bits());
    for (const std::int64_t dx : {-1, 0, 1})
      for (std::size_t bit = 0; bit < one.size(); ++bit)
        heap.add(at(one[bit], {dx, 0, 0}), std::uint64_t(1) << bit);
    const std::vector<logic::Signal> three = heap.total(true);
    for (const std::int64_t dx : Positions(left)) {
      if (!left.contains(dx - 1) || !left.contains(dx) || !left.contains(dx + 1)) continue;
      left.erase(left.find(dx - 1), left.upper_bound(dx + 1));
      put_in(three, {dx, 0, 0});
    }
  }

  logic::Network& network_;
  const Translate& translate_;
  WeightedSum& rest_;
  BitHeap& heap_;
  logic::NodeId home_;
  std::uint64_t weight_;
};

}  // namespace

std::vector<logic::Signal> neighborhood_total(logic::Network& network, WeightedSum sum, int width,
                                              const Origins& origins, const Translate& translate) {
  std::map<std::pair<logic::NodeId, std::uint64_t>, std::vector<Coordinates>> groups;
  for (const auto& [node, weight] : sum.weights)
    if (const auto origin = origins.find(node); origin != origins.end())
      groups[{origin->second.first, weight}].push_back(origin->second.second);
  BitHeap heap(network, width);
  for (const auto& [group, offsets] : groups)
    LineAdder(network, translate, sum, heap, group.first, group.second).add(offsets);
  heap.add(sum);
  return heap.total();
}

}  // namespace gcac::strategy
