#pragma once

// The families of rule strings. In all but Wolfram's, a cell is born or survives by its live neighbours, and
// with more than two states a cell that does not survive fades through the others.

#include "compiler/notation/automaton.hpp"
#include "runtime/patterns/text.hpp"

namespace gcac::notation {

// A rule string without its grid, and where it was found.
struct RuleString {
  std::string_view text;
  std::string_view place;

  Error fault(std::string_view why) const {
    return input_error(place, "in the rule {}, {}", patterns::excerpt(text), why);
  }
  int number(std::string_view word, std::string_view what, int lowest, int highest) const;
};

// B3/S23, 23/3, 345/2/4, B2-a/S12, B2/S34H.
Automaton birth_survival_rule(const RuleString& rule);
Automaton map_rule(const RuleString& rule);
Automaton larger_than_life_rule(const RuleString& rule);
Automaton wolfram_rule(const RuleString& rule);
Automaton wireworld_rule();

// For each number of live neighbours, whether it is in the set.
using Counts = std::vector<bool>;
// The runs of a set, each as its first and last number.
std::vector<std::pair<int, int>> intervals_of(const Counts& counts);

// Each completes an automaton that has its number of states.
// In the expression `count`, {0} stands for the test that the cell `c` is live, and {1} for that of `self`.
void step_by_count(Automaton& automaton, std::string_view count, const Counts& births,
                   const Counts& survivals);
// `lives` has an entry for each arrangement of `block`, whose first cell is the highest bit.
void step_by_table(Automaton& automaton, const std::vector<Point>& block,
                   const std::vector<std::int32_t>& lives);

}  // namespace gcac::notation
