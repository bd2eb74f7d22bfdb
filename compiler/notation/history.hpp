#pragma once

// The suffixes History and Super. Odd states are live and even ones dead, and the rest of a state is a trail,
// a mark or a label. Only state 6, a wall that kills what touches it, changes which cells live.

#include "compiler/notation/automaton.hpp"

namespace gcac::notation {

enum class Marking { None, History, Super };

// Takes the suffix off a rule string.
Marking take_marking(std::string_view& rule);

// Completes a two-state automaton whose step so far declares `lives`, the outcome without marks.
void add_marking(Automaton& automaton, Marking marking, const std::vector<Point>& neighbours);

}  // namespace gcac::notation
