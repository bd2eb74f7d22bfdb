#include "compiler/notation/decision_diagram.hpp"

#include <algorithm>
#include <map>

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

// Gives the column that each state then has.
std::vector<std::int32_t> merge_equal_columns(std::vector<std::int32_t>& table, int states) {
  std::map<std::vector<std::int32_t>, std::int32_t> distinct;
  std::vector<std::int32_t> column_of;
  for (int state = 0; state < states; ++state) {
    std::vector<std::int32_t> column;
    for (std::size_t at = state; at < table.size(); at += states) column.push_back(table[at]);
    column_of.push_back(distinct.try_emplace(column, distinct.size()).first->second);
  }
  table.resize(table.size() / states * distinct.size());
  for (const auto& [column, index] : distinct)
    for (std::size_t row = 0; row < column.size(); ++row) table[row * distinct.size() + index] = column[row];
  return column_of;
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

std::vector<DecisionDiagram::Table> DecisionDiagram::tables_of(Node root, std::size_t levels) const {
  std::vector<Table> tables(levels);
  const std::vector<Node> all_undecided(states_, undecided);
  std::vector<Node> level = {root};
  for (Table& table : tables) {
    std::vector<Node> next_level;
    std::unordered_map<Node, std::int32_t> rows;
    for (const Node parent : level) {
      for (const Node child : parent == undecided ? all_undecided : children_of(parent)) {
        const auto [entry, is_new] = rows.try_emplace(child, next_level.size());
        if (is_new) next_level.push_back(child);
        table.push_back(&table != &tables.back() ? entry->second : child == undecided ? states_ : child);
      }
    }
    level = std::move(next_level);
  }
  return tables;
}

void DecisionDiagram::write(Node root, Node changes, const std::vector<Point>& cells,
                            Automaton& automaton) const {
  automaton.declarations =
      "// A decision tree. Each table takes the row chosen so far and one cell's state, and gives the row of "
      "the\n"
      "// next table. The last gives the new state.\n";
  std::vector<Table> tables = tables_of(root, cells.size());
  const auto is_too_large = [&] {
    std::size_t total = 0;
    for (const Table& table : tables) total += table.size();
    return total > max_table_entries;
  };
  // The compact form costs a second look-up for each cell, so it is only for rules that need it.
  std::vector<Table> columns;
  if (is_too_large()) {
    tables = tables_of(changes, cells.size());
    for (Table& table : tables) columns.push_back(merge_equal_columns(table, states_));
  }
  if (is_too_large())
    throw input_error(place_, "the rule's decision tree has more than the limit of {} entries",
                      max_table_entries);

  std::string row = "0";
  for (std::size_t level = 0; level < cells.size(); ++level) {
    const auto [dx, dy] = cells[level];
    const std::string name = compass_name(cells[level]);
    const Table& table = tables[level];
    const int width = columns.empty() ? states_ : std::ranges::max(columns[level]) + 1;
    std::string column = dx == 0 && dy == 0 ? "state" : formatted("`self[{}, {}]`", dx, dy);
    if (!columns.empty()) {
      automaton.declarations +=
          formatted("const {}_column: u8[{}] = {};\n", name, states_, array_text(columns[level], 32, false));
      column = formatted("{}_column[{}]", name, column);
    }
    automaton.declarations +=
        formatted("const by_{}: {}[{}][{}] = {};\n", name, unsigned_type(std::ranges::max(table)),
                  table.size() / width, width, array_text(table, width, true));
    automaton.step.push_back(formatted(
        "{} by_{}[{}][{}];", level + 1 == cells.size() && columns.empty() ? "state <=" : "let " + name + " =",
        name, row, column));
    row = name;
  }
  if (!columns.empty())
    automaton.step.push_back(formatted("if {0} < {1} then state <= {0}; end", row, states_));
  Node in_empty_space = root;
  while (in_empty_space >= states_) in_empty_space = children_of(in_empty_space)[0];
  automaton.births_from_nothing = in_empty_space != 0;
}

}  // namespace gcac::notation
