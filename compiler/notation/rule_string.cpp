#include "compiler/notation/rule_string.hpp"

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

std::string live_test(const Automaton& automaton, std::string_view cell) {
  return formatted("{}.{}", cell, automaton.states == 2 ? "alive" : "state == 1");
}

void add_step(Automaton& automaton, const std::string& look, const std::string& lives) {
  if (automaton.states == 2) {
    automaton.step = {look, formatted("alive <= {};", lives)};
    return;
  }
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

void step_by_count(Automaton& automaton, std::string_view count, const Counts& births,
                   const Counts& survivals) {
  const std::string alive = automaton.states == 2 ? "alive" : "state == 1";
  automaton.births_from_nothing = births[0];
  add_step(automaton,
           formatted("let n = {};", formatted(fmt::runtime(count), live_test(automaton, "c"), alive)),
           formatted("{} ? {} : {}", alive, membership(survivals), membership(births)));
}

void step_by_table(Automaton& automaton, const std::vector<Point>& block,
                   const std::vector<std::int32_t>& lives) {
  automaton.births_from_nothing = lives[0] != 0;
  automaton.declarations = formatted(
      "neighborhood block = {};\n\n// Whether a cell lives, for each arrangement of the block around it.\n"
      "const outcome: u1[{}] = {};\n",
      offsets_text(block), lives.size(), array_text(lives, 32, false));
  add_step(automaton,
           formatted("let arrangement = sum(k in 0..{0}: int({1}) << ({0} - k));", block.size() - 1,
                     live_test(automaton, "self[block[k]]")),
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
          .step = {"// Each row is the next generation of the row above it, and a live cell stays.",
                   "let above = 4 * self[-1, -1].alive + 2 * self[0, -1].alive + self[1, -1].alive;",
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
          .step = {"if state == head then", "  state <= tail;", "elif state == tail then", "  state <= wire;",
                   "elif state == wire and count(c in moore: c.state == head) in 1..2 then",
                   "  state <= head;", "end"},
          .colors = {0x303030, 0x0080FF, 0xFFFFFF, 0xFF8000}};
}

}  // namespace gcac::notation
