#include "compiler/notation/decision_diagram.hpp"

#include <algorithm>

#include "runtime/support/error.hpp"

namespace gcac::notation {
namespace {

// A second or so, and a few hundred megabytes.
constexpr std::int64_t max_work = 100'000'000;
constexpr std::int64_t work_of_a_node = 32;
constexpr std::size_t max_table_entries = 1 << 18;

std::string compass_name(Point cell) {
  constexpr const char* names[3][3] = {{"north_west", "north", "north_east"},
                                       {"west", "centre", "east"},
                                       {"south_west", "south", "south_east"}};
  return names[cell[1] + 1][cell[0] + 1];
}

}  // namespace

std::size_t DecisionDiagram::HashOfChildren::operator()(const std::vector<Node>& children) const {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(children.data()), children.size() * sizeof(Node)});
}

DecisionDiagram::Node DecisionDiagram::node(const std::vector<Node>& children) {
  work_ += states_ + work_of_a_node;
  if (work_ > max_work) throw input_error(place_, "the rule is too intricate to turn into a decision tree");
  const auto [entry, is_new] = nodes_.try_emplace(children, Node(states_ + children_.size()));
  if (is_new) children_.push_back(&entry->first);
  return entry->second;
}

DecisionDiagram::Node DecisionDiagram::overlay(Node upper, Node lower) {
  if (upper == undecided) return lower;
  if (lower == undecided || upper == lower || upper < states_) return upper;
  const std::int64_t key = std::int64_t(upper) << 32 | lower;
  if (const auto known = overlays_.find(key); known != overlays_.end()) return known->second;
  std::vector<Node> children(states_);
  const std::vector<Node>&above = children_of(upper), &below = children_of(lower);
  for (int state = 0; state < states_; ++state) {
    const bool repeats = state > 0 && above[state] == above[state - 1] && below[state] == below[state - 1];
    children[state] = repeats ? children[state - 1] : overlay(above[state], below[state]);
  }
  return overlays_[key] = node(children);
}

void DecisionDiagram::write(Node root, const std::vector<Point>& cells, Automaton& automaton) const {
  automaton.declarations =
      "// A decision tree. Each table takes the row chosen so far and one cell's state, and gives the row of "
      "the\n"
      "// next table. The last gives the new state.\n";
  std::vector<Node> level = {root};
  std::string row = "0";
  std::size_t total = 0;
  for (const Point& cell : cells) {
    const bool is_last = &cell == &cells.back();
    std::vector<Node> next_level;
    std::unordered_map<Node, std::int32_t> rows;
    std::vector<std::int32_t> entries;
    total += level.size() * states_;
    if (total > max_table_entries)
      throw input_error(place_, "the rule's decision tree has more than the limit of {} entries",
                        max_table_entries);
    for (const Node parent : level) {
      for (const Node child : children_of(parent)) {
        const auto [entry, is_new] = rows.try_emplace(child, next_level.size());
        if (is_new) next_level.push_back(child);
        entries.push_back(is_last ? child : entry->second);
      }
    }
    const std::string name = compass_name(cell);
    automaton.declarations +=
        formatted("const by_{}: {}[{}][{}] = {};\n", name, unsigned_type(std::ranges::max(entries)),
                  level.size(), states_, array_text(entries, states_, true));
    const std::string state = cell == Point{} ? "state" : formatted("self[{}, {}].state", cell[0], cell[1]);
    automaton.step.push_back(
        formatted("{} by_{}[{}][{}];", is_last ? "state <=" : "let " + name + " =", name, row, state));
    row = name;
    level = std::move(next_level);
  }
  Node in_empty_space = root;
  while (in_empty_space >= states_) in_empty_space = children_of(in_empty_space)[0];
  automaton.births_from_nothing = in_empty_space != 0;
}

}  // namespace gcac::notation
