// A @TABLE lists transitions, of which the first that matches applies.

#include <algorithm>
#include <map>
#include <memory>

#include "compiler/notation/decision_diagram.hpp"
#include "compiler/notation/rule_file.hpp"
#include "runtime/patterns/pattern.hpp"
#include "runtime/support/files.hpp"

namespace gcac::notation {
namespace {

using patterns::excerpt;
using patterns::words;
using Node = DecisionDiagram::Node;

constexpr std::int64_t max_transitions = 1'000'000;

struct TableNeighborhood {
  std::string_view name;
  std::vector<Point> cells;  // The centre, then the others around it.
  std::string_view symmetries;
};

const TableNeighborhood& table_neighborhood(std::string_view name, const patterns::Lines& lines) {
  static const TableNeighborhood all[] = {
      {"vonNeumann",
       {{0, 0}, {0, -1}, {1, 0}, {0, 1}, {-1, 0}},
       "none, rotate4, rotate4reflect, reflect_horizontal, permute"},
      {"Moore",
       {{0, 0}, {0, -1}, {1, -1}, {1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}},
       "none, rotate4, rotate8, rotate4reflect, rotate8reflect, reflect_horizontal, permute"},
      {"hexagonal",
       {{0, 0}, {0, -1}, {1, 0}, {1, 1}, {0, 1}, {-1, 0}, {-1, -1}},
       "none, rotate2, rotate3, rotate6, rotate6reflect, permute"},
      {"oneDimensional", {{0, 0}, {-1, 0}, {1, 0}}, "none, reflect, permute"}};
  for (const TableNeighborhood& neighborhood : all)
    if (lower_case(neighborhood.name) == lower_case(name)) return neighborhood;
  throw input_error(
      lines.place(),
      "the neighborhood {} is not supported; vonNeumann, Moore, hexagonal and oneDimensional are",
      excerpt(name));
}

class TableReader {
 public:
  explicit TableReader(patterns::Lines lines) : lines_(lines) {}

  void read(Automaton& automaton) {
    const std::string place = lines_.place();
    // As in Golly, the last `symmetries` holds for the whole table, wherever it stands.
    std::string_view line;
    for (patterns::Lines ahead = lines_; !(line = next_in_section(ahead)).empty();)
      if (is_descriptor(line))
        read_descriptor(line, ahead);
      else
        has_body_ = true;
    if (states_ == 0 || !neighborhood_ || symmetry_.empty())
      throw input_error(place, "a table must begin with n_states, neighborhood and symmetries");
    check_symmetry(place);
    diagram_ = std::make_unique<DecisionDiagram>(states_, place);
    while (!(line = next_in_section(lines_)).empty()) {
      if (is_descriptor(line)) continue;
      if (patterns::begins_with(line, "var ") || patterns::begins_with(line, "var\t"))
        read_variable(line.substr(4));
      else
        read_transition(line);
    }
    automaton.states = states_;
    const Node listed = first_match(0, transitions_.size());
    diagram_->write(diagram_->overlay(listed, unchanged()), listed, neighborhood_->cells, automaton);
  }

 private:
  using States = std::vector<int>;
  // A set of states, by its number in `sets_`.
  using SetId = int;

  static std::string key_of(std::string_view line) {
    return lower_case(patterns::trimmed(line.substr(0, line.find(':'))));
  }

  // What follows a transition is a comment, and may hold a colon.
  static bool is_descriptor(std::string_view line) {
    return line.find(':') != line.npos && key_of(line).find_first_of(", \t") == line.npos;
  }

  void read_descriptor(std::string_view line, const patterns::Lines& lines) {
    const std::string key = key_of(line);
    const std::string_view value = patterns::trimmed(line.substr(line.find(':') + 1));
    const auto earlier = std::pair(states_, neighborhood_);
    if (key == "n_states")
      states_ = int(lines.number(value, "n_states", 2, patterns::max_states));
    else if (key == "neighborhood")
      neighborhood_ = &table_neighborhood(value, lines);
    else if (key == "symmetries")
      symmetry_ = lower_case(value);
    else
      throw input_error(lines.place(), "{} is not n_states, neighborhood or symmetries", excerpt(key));
    if (has_body_ && earlier != std::pair(states_, neighborhood_))
      throw input_error(lines.place(), "{} must be settled before the variables and transitions", key);
  }

  void check_symmetry(const std::string& place) const {
    if (std::ranges::count(words(neighborhood_->symmetries, ", "), symmetry_) == 0)
      throw input_error(place, "the symmetry {} is not supported on the {} neighborhood, which has {}",
                        excerpt(symmetry_), neighborhood_->name, neighborhood_->symmetries);
  }

  States states_of(std::string_view word) const {
    if (const auto variable = variables_.find(word); variable != variables_.end()) return variable->second;
    if (!patterns::is_digit(word[0]))
      throw input_error(lines_.place(), "{} is not a state or an earlier variable", excerpt(word));
    return {int(lines_.number(word, "a state", 0, states_ - 1))};
  }

  void read_variable(std::string_view definition) {
    const auto parts = words(definition, " \t={,}");
    if (parts.size() < 2) throw input_error(lines_.place(), "a variable is written 'var a={{1,2}}'");
    States states;
    for (std::size_t i = 1; i < parts.size(); ++i)
      for (const int state : states_of(parts[i]))
        if (std::ranges::count(states, state) == 0) states.push_back(state);
    variables_[parts[0]] = states;
  }

  std::vector<std::string_view> entries_of(std::string_view line) const {
    std::vector<std::string_view> entries = words(line, ", \t");
    const std::size_t needed = neighborhood_->cells.size() + 1;
    // With single digits the commas may be left out.
    if (states_ <= 10 && entries.size() < needed && line.find(',') == line.npos) {
      const std::string_view digits = entries[0];
      entries.clear();
      for (std::size_t i = 0; i < digits.size(); ++i) entries.push_back(digits.substr(i, 1));
    }
    if (entries.size() < needed)
      throw input_error(lines_.place(), "a transition needs {} entries here, and this has {}", needed,
                        entries.size());
    entries.resize(needed);  // Golly takes the rest for a comment.
    return entries;
  }

  // A variable that appears twice has one value in both places. Under a symmetry two of its values can match
  // the same cells, so they are tried in Golly's order: the first variable by name changes fastest.
  void read_transition(std::string_view line) {
    const std::vector<std::string_view> entries = entries_of(line);
    std::map<std::string_view, States> bound;
    std::int64_t combinations = 1;
    for (const std::string_view entry : entries)
      if (std::ranges::count(entries, entry) > 1 && bound.try_emplace(entry, states_of(entry)).second)
        combinations *= std::ssize(bound[entry]);
    if (std::ssize(transitions_) + combinations > max_transitions)
      throw input_error(lines_.place(),
                        "the table's variables expand to more than the limit of {} transitions",
                        max_transitions);
    for (std::int64_t combination = 0; combination < combinations; ++combination) {
      std::map<std::string_view, int> chosen;
      std::int64_t rest = combination;
      for (const auto& [name, states] : bound) {
        chosen[name] = states[rest % std::ssize(states)];
        rest /= std::ssize(states);
      }
      std::vector<States> sets;
      sets.reserve(entries.size());
      for (const std::string_view entry : entries)
        sets.push_back(chosen.contains(entry) ? States{chosen[entry]} : states_of(entry));
      if (sets.back().size() != 1)
        throw input_error(lines_.place(),
                          "the result {} must be a state, or a variable that is also an input",
                          excerpt(entries.back()));
      add_transition(sets);
    }
  }

  // `sets` is the centre, the cells around it, and the result.
  void add_transition(const std::vector<States>& sets) {
    std::vector<SetId> ring;
    for (std::size_t i = 1; i + 1 < sets.size(); ++i) {
      const auto [entry, is_new] = set_ids_.try_emplace(sets[i], sets_.size());
      if (is_new) sets_.push_back(sets[i]);
      ring.push_back(entry->second);
    }
    const int result = sets.back()[0];
    const Node around =
        symmetry_ == "permute" ? in_any_order(ring, result) : turned_and_reflected(ring, result);
    transitions_.push_back(test(sets[0], around));
  }

  Node test(const States& states, Node then) {
    std::vector<Node> children(states_, DecisionDiagram::undecided);
    for (const int state : states) children[state] = then;
    return diagram_->node(children);
  }

  Node turned_and_reflected(const std::vector<SetId>& ring, int result) {
    const int size = int(ring.size());
    // To swap the two neighbours of one dimension is half a turn.
    const int turns = symmetry_ == "reflect" ? 2 : symmetry_.starts_with("rotate") ? symmetry_[6] - '0' : 1;
    Node any = DecisionDiagram::undecided;
    for (const int direction : {1, -1}) {
      if (direction < 0 && symmetry_.find("reflect") == symmetry_.npos) break;
      for (int turn = 0; turn < size; turn += size / turns) {
        Node chain = result;
        for (int k = size - 1; k >= 0; --k)
          chain = test(sets_[ring[(size + turn + direction * k) % size]], chain);
        any = diagram_->overlay(any, chain);
      }
    }
    return any;
  }

  // By the sets that are still to be met: at most 2^8 cases, where there are 8! orders.
  Node in_any_order(std::vector<SetId> remaining, int result) {
    if (remaining.empty()) return result;
    std::ranges::sort(remaining);
    const auto key = std::pair(remaining, result);
    if (const auto known = unordered_.find(key); known != unordered_.end()) return known->second;
    Node any = DecisionDiagram::undecided;
    for (std::size_t i = 0; i < remaining.size(); ++i) {
      if (i > 0 && remaining[i] == remaining[i - 1]) continue;
      std::vector<SetId> others = remaining;
      others.erase(others.begin() + std::ptrdiff_t(i));
      any = diagram_->overlay(any, test(sets_[remaining[i]], in_any_order(others, result)));
    }
    return unordered_[key] = any;
  }

  // In halves, so that most overlays are of small diagrams.
  Node first_match(std::size_t begin, std::size_t end) {
    if (end - begin <= 1) return begin == end ? DecisionDiagram::undecided : transitions_[begin];
    const std::size_t middle = (begin + end) / 2;
    return diagram_->overlay(first_match(begin, middle), first_match(middle, end));
  }

  Node unchanged() {
    std::vector<Node> by_centre(states_);
    for (int state = 0; state < states_; ++state) {
      by_centre[state] = state;
      for (std::size_t level = 1; level < neighborhood_->cells.size(); ++level)
        by_centre[state] = diagram_->node(std::vector<Node>(states_, by_centre[state]));
    }
    return diagram_->node(by_centre);
  }

  patterns::Lines lines_;
  bool has_body_ = false;
  int states_ = 0;
  const TableNeighborhood* neighborhood_ = nullptr;
  std::string symmetry_;
  std::map<std::string_view, States> variables_;
  std::vector<States> sets_;
  std::map<States, SetId> set_ids_;
  std::map<std::pair<std::vector<SetId>, int>, Node> unordered_;
  std::unique_ptr<DecisionDiagram> diagram_;
  std::vector<Node> transitions_;
};

}  // namespace

void read_table(patterns::Lines lines, Automaton& automaton) { TableReader(lines).read(automaton); }

}  // namespace gcac::notation
