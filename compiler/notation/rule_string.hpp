#pragma once

// The families of rule strings. In all but Wolfram's, a cell is born or survives by its live neighbours, and
// with more than two states a cell that does not survive fades through the others.

#include <optional>

#include "compiler/notation/automaton.hpp"
#include "compiler/notation/history.hpp"
#include "runtime/patterns/text.hpp"

namespace gcac::notation {

// A rule string without its grid, and where it was found.
struct RuleString {
  std::string_view text;
  std::string_view place;
  Marking marking = Marking::None;  // Its suffix, which is no longer in the text.
  bool hides_background = true;     // Otherwise B0 is literal.

  Error fault(std::string_view why) const {
    return input_error(place, "in the rule {}, {}", patterns::excerpt(text), why);
  }
  int number(std::string_view word, std::string_view what, int lowest, int highest) const;
};

// B3/S23, 23/3, 345/2/4, B2-a/S12, B2/S34H.
Automaton birth_survival_rule(const RuleString& rule);
Automaton map_rule(const RuleString& rule);
// `is_bounded` tells that it does not stand for an endless plane.
Automaton larger_than_life_rule(RuleString rule, bool is_bounded);
Automaton wolfram_rule(const RuleString& rule);
Automaton wireworld_rule();
// JvN29, Nobili32 or Hutton32; none for another name.
std::optional<Automaton> von_neumann_rule(std::string_view name);

// For each number of live neighbours, whether it is in the set.
using Counts = std::vector<bool>;
// The runs of a set, each as its first and last number.
std::vector<std::pair<int, int>> intervals_of(const Counts& counts);

struct Totalistic {
  // An expression, in which {0} stands for the test that the cell `c` is live, and {1} for that of `self`.
  std::string count;
  Counts births;
  Counts survivals;
  int crowded = 0;                // The count where all cells are live.
  std::vector<Point> neighbours;  // Needed only for a marking.
};

// Each completes an automaton that has its name and its number of states.
void step_by_count(Automaton& automaton, const RuleString& rule, const Totalistic& totalistic);
// `lives` has an entry for each arrangement of `block`, whose first cell is the highest bit.
void step_by_table(Automaton& automaton, const RuleString& rule, const std::vector<Point>& block,
                   const std::vector<std::int32_t>& lives);

}  // namespace gcac::notation
