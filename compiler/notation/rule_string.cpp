#include "compiler/notation/rule_string.hpp"

#include "runtime/patterns/pattern.hpp"

namespace gcac::notation {
namespace {

// A test that `n` is in the set.
std::string membership(const Counts& counts) {
  std::vector<std::string> tests;
  std::vector<std::string> members;
  for (const auto& [first, last] : intervals_of(counts)) {
    tests.push_back(first == last ? formatted("n == {}", first) : formatted("n in {}..{}", first, last));
    for (int n = first; n <= last && members.size() <= 9; ++n) members.push_back(std::to_string(n));
  }
  if (tests.size() <= 1) return tests.empty() ? "false" : tests[0];
  return members.size() <= 9 ? "n in [" + joined(members, ", ") + "]" : "(" + joined(tests, " or ") + ")";
}

void settle_background(Automaton& automaton, const RuleString& rule, bool births_from_nothing,
                       bool survives_crowd) {
  if (rule.marking != Marking::None && automaton.states > 2)
    throw rule.fault("History and Super need a rule of two states");
  // Golly has no B0 with more states, so there is no meaning of its own to follow.
  if (births_from_nothing && rule.hides_background && automaton.states == 2)
    automaton.background = survives_crowd ? Background::Live : Background::Alternating;
  else
    automaton.births_from_nothing = births_from_nothing;
  if (rule.marking != Marking::None && automaton.background == Background::Alternating)
    throw rule.fault(
        "History and Super take B0 only if a cell with all its neighbours survives, as in Golly");
}

// `cell` is empty for the cell itself.
std::string live_test(const Automaton& automaton, const RuleString& rule, std::string_view cell) {
  const bool is_truth = automaton.states == 2 && rule.marking == Marking::None;
  const bool is_inverted = automaton.background == Background::Live;
  const std::string field = !cell.empty() ? formatted("`{}`", cell) : is_truth ? "alive" : "state";
  if (rule.marking != Marking::None) return formatted("{} % 2 == {}", field, int(!is_inverted));
  if (!is_truth) return field + " == 1";
  if (automaton.background == Background::Alternating) return field + " != is_inverted";
  return (is_inverted ? "not " : "") + field;
}

void add_step(Automaton& automaton, const RuleString& rule, const std::vector<Point>& neighbours,
              const std::string& look, std::string lives) {
  if (automaton.background == Background::Live) {
    automaton.step = {"// Empty space is live, and the field holds the cells inverted."};
    lives = formatted("not ({})", lives);
  } else if (automaton.background == Background::Alternating) {
    automaton.step = {
        "// Empty space is live in odd generations, and then the field holds the cells inverted.",
        formatted("let is_inverted = (generation + {}) % 2 == 1;", patterns::phase_parameter)};
    lives = formatted("({}) == is_inverted", lives);
  }
  automaton.step.push_back(look);
  if (rule.marking != Marking::None) {
    automaton.step.push_back(formatted("let lives = {};", lives));
    return add_marking(automaton, rule.marking, neighbours);
  }
  if (automaton.states == 2) return automaton.step.push_back(formatted("alive <= {};", lives));
  automaton.number_states();
  automaton.step = {look,
                    formatted("let lives = {};", lives),
                    "if state < 2 and lives then",
                    "  state <= 1;",
                    "elif state > 0 then",
                    formatted("  state <= state < {} ? state + 1 : 0;", automaton.states - 1),
                    "end"};
}

}  // namespace

int RuleString::number(std::string_view word, std::string_view what, int lowest, int highest) const {
  const auto value = patterns::whole_number(word);
  if (!value || *value < lowest || *value > highest)
    throw fault(
        formatted("{} must be from {} to {}, not {}", what, lowest, highest, patterns::excerpt(word)));
  return int(*value);
}

std::vector<std::pair<int, int>> intervals_of(const Counts& counts) {
  std::vector<std::pair<int, int>> intervals;
  for (int n = 0; n < std::ssize(counts); ++n) {
    if (!counts[n]) continue;
    if (n == 0 || !counts[n - 1]) intervals.emplace_back(n, n);
    intervals.back().second = n;
  }
  return intervals;
}

void step_by_count(Automaton& automaton, const RuleString& rule, const Totalistic& totalistic) {
  const auto& [count, births, survivals, crowded, neighbours] = totalistic;
  settle_background(automaton, rule, births[0], crowded >= 0 && survivals[crowded]);
  const std::string alive = live_test(automaton, rule, "");
  add_step(automaton, rule, neighbours,
           formatted("let n = {};", formatted(fmt::runtime(count), live_test(automaton, rule, "c"), alive)),
           formatted("{} ? {} : {}", alive, membership(survivals), membership(births)));
}

void step_by_table(Automaton& automaton, const RuleString& rule, const std::vector<Point>& block,
                   const std::vector<std::int32_t>& lives) {
  settle_background(automaton, rule, lives.front() != 0, lives.back() != 0);
  std::vector<Point> neighbours = block;
  std::erase(neighbours, Point{});
  automaton.declarations = formatted(
      "neighborhood block = {};\n\n// Whether a cell lives, for each arrangement of the block around it.\n"
      "const outcome: u1[{}] = {};\n",
      offsets_text(block), lives.size(), array_text(lives, 32, false));
  add_step(automaton, rule, neighbours,
           formatted("let arrangement = sum(k in 0..{0}: int({1}) << ({0} - k));", block.size() - 1,
                     live_test(automaton, rule, "self[block[k]]")),
           "outcome[arrangement] == 1");
}

Automaton wolfram_rule(const RuleString& rule) {
  const int number = rule.number(rule.text.substr(1), "the number", 0, 255);
  if (number % 2 != 0)
    throw rule.fault(
        "the number is odd; as in Golly, odd Wolfram rules are not supported, for they fill the plane");
  return {.rule = formatted("W{}", number),
          .family = "elementary",
          .program = "elementary",
          .soup = "x == width div 2 and y == 0",
          .soup_of_density = "y == 0 and chance(density)",
          .step = {"// Each row is the next generation of the row above it, and a live cell stays.",
                   "let above = 4 * `self[-1, -1]` + 2 * `self[0, -1]` + `self[1, -1]`;",
                   formatted("alive <= alive or bit({}, above);", number)}};
}

Automaton wireworld_rule() {
  return {.rule = "WireWorld",
          .family = "four-state",
          .program = "wireworld",
          .states = 4,
          .field = "state",
          .type = "Material",
          .is_live = "c.state != blank",
          .declarations = "enum Material = (blank, head, tail, wire);\n",
          .soup = "Material(random(4))",
          .soup_of_density = "Material(chance(density) ? 1 + random(3) : 0)",
          .step = {"if state == head then", "  state <= tail;", "elif state == tail then", "  state <= wire;",
                   "elif state == wire and count(c in moore: `c` == head) in 1..2 then", "  state <= head;",
                   "end"},
          .colors = {0x303030, 0x0080FF, 0xFFFFFF, 0xFF8000}};
}

}  // namespace gcac::notation
