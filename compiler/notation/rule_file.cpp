#include "compiler/notation/rule_file.hpp"

#include <algorithm>

#include "compiler/notation/decision_diagram.hpp"
#include "compiler/notation/notation.hpp"
#include "runtime/patterns/pattern.hpp"

namespace gcac::notation {
namespace {

using patterns::begins_with;
using patterns::Lines;

std::optional<Lines> find_section(Lines lines, std::initializer_list<std::string_view> names) {
  while (lines.next())
    for (const std::string_view name : names)
      if (begins_with(lines.line(), name)) return lines;
  return std::nullopt;
}

void read_colors(Lines lines, Automaton& automaton) {
  for (std::string_view line; !(line = next_in_section(lines)).empty();) {
    std::vector<std::uint32_t> numbers;
    for (const std::string_view word : patterns::words(line, " \t,")) {
      const auto number = patterns::whole_number(word);
      if (!number) break;
      numbers.push_back(std::uint32_t(*number));
    }
    const auto color = [&](int at) {
      return (numbers[at] & 255) << 16 | (numbers[at + 1] & 255) << 8 | (numbers[at + 2] & 255);
    };
    if (numbers.size() >= 6) {
      const std::uint32_t background = automaton.colors[0];
      automaton.colors = gradient(automaton.states, color(0), color(3));
      automaton.colors[0] = background;
    } else if (numbers.size() >= 4 && numbers[0] < automaton.colors.size()) {
      automaton.colors[numbers[0]] = color(1);
    }
  }
}

}  // namespace

std::string_view next_in_section(Lines& lines) {
  while (lines.next() && !lines.line().starts_with('@'))
    if (const auto line = patterns::trimmed(lines.line().substr(0, lines.line().find('#'))); !line.empty())
      return line;
  return {};
}

void read_tree(Lines lines, Automaton& automaton) {
  const std::string place = lines.place();
  std::int64_t neighbours = 0;
  std::int64_t node_count = 0;
  automaton.states = 0;
  std::string_view line;
  while (begins_with(line = next_in_section(lines), "num_")) {
    const std::string_view value = patterns::words(line, " \t=").back();
    if (begins_with(line, "num_states"))
      automaton.states = int(lines.number(value, "num_states", 2, patterns::max_states));
    if (begins_with(line, "num_neighbors")) neighbours = lines.number(value, "num_neighbors", 4, 8);
    if (begins_with(line, "num_nodes")) node_count = lines.number(value, "num_nodes", 1, 100'000'000);
  }
  if (automaton.states == 0 || node_count == 0 || (neighbours != 4 && neighbours != 8))
    throw input_error(place, "a tree must begin with num_states, num_neighbors (4 or 8) and num_nodes");

  DecisionDiagram diagram(automaton.states, place);
  std::vector<DecisionDiagram::Node> nodes;
  std::vector<std::int64_t> depths;
  for (; !line.empty(); line = next_in_section(lines)) {
    const auto parts = patterns::words(line);
    if (std::ssize(parts) != automaton.states + 1)
      throw input_error(lines.place(), "a node must be its depth and {} more numbers", automaton.states);
    const std::int64_t depth = lines.number(parts[0], "a node's depth", 1, neighbours + 1);
    std::vector<DecisionDiagram::Node> children;
    for (int state = 0; state < automaton.states; ++state) {
      const std::int64_t child =
          depth == 1 ? lines.number(parts[state + 1], "a state", 0, automaton.states - 1)
                     : lines.number(parts[state + 1], "an earlier node", 0, std::ssize(nodes) - 1);
      if (depth > 1 && depths[child] != depth - 1)
        throw input_error(lines.place(), "node {} is not of depth {}", child, depth - 1);
      children.push_back(depth == 1 ? DecisionDiagram::Node(child) : nodes[child]);
    }
    nodes.push_back(diagram.node(children));
    depths.push_back(depth);
  }
  if (std::ssize(nodes) != node_count || depths.back() != neighbours + 1)
    throw input_error(place, "the tree must have {} nodes, the last of depth {}", node_count, neighbours + 1);
  std::vector<Point> cells = {{-1, -1}, {1, -1}, {-1, 1}, {1, 1}, {0, -1}, {-1, 0}, {1, 0}, {0, 1}, {0, 0}};
  cells.erase(cells.begin(), cells.end() - neighbours - 1);
  diagram.write(nodes.back(), nodes.back(), cells, automaton);
}

bool is_rule_name(std::string_view name) {
  return !name.empty() && name.size() < 250 && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) || std::string_view("-_+.,()").find(char(letter)) != std::string_view::npos;
  });
}

bool is_rule_file(std::string_view text) {
  // A program may quote a rule file in a comment, so one that has begun is never taken for a rule file.
  for (Lines lines(text, ""); lines.next();) {
    const std::string_view line = lines.line();
    if (begins_with(line, "@rule")) return true;
    if (line.starts_with("program ") || line.starts_with("/*")) break;
  }
  return false;
}

std::string_view from_first_section(std::string_view text) {
  const auto head = find_section(Lines(text, ""), {"@rule"});
  return head ? text.substr(head->line().data() - text.data()) : "";
}

std::optional<Automaton> read_rule_file(std::string_view text, const std::string& path) {
  const auto head = find_section(Lines(text, path), {"@rule"});
  if (!head) throw input_error(path, "a rule file of Golly's must begin with @RULE and the rule's name");
  const auto parts = patterns::words(head->line());
  if (parts.size() < 2 || !is_rule_name(parts[1]))
    throw input_error(head->place(), "@RULE must be followed by a name of letters, digits, - and _");
  const auto body = find_section(*head, {"@table", "@tree"});
  if (!body) return std::nullopt;

  Automaton automaton{.rule = std::string(parts[1]), .family = "tabulated", .program = "rule_table"};
  (begins_with(body->line(), "@table") ? read_table : read_tree)(*body, automaton);
  automaton.number_states();
  automaton.mix_states();
  if (const auto colors = find_section(*head, {"@colors"})) read_colors(*colors, automaton);
  return automaton;
}

}  // namespace gcac::notation
