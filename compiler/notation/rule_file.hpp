#pragma once

// Golly's rule files. Each reader starts at the line that opens its section.

#include <optional>

#include "compiler/notation/automaton.hpp"
#include "runtime/patterns/text.hpp"

namespace gcac::notation {

// The next line of the section that holds more than a comment, without its comment; empty at the section's
// end.
std::string_view next_in_section(patterns::Lines& lines);

// Each sets the number of states, the declarations and the step.
void read_table(patterns::Lines lines, Automaton& automaton);
void read_tree(patterns::Lines lines, Automaton& automaton);

// Whether this can be the name of a rule file.
bool is_rule_name(std::string_view name);
// A rule file without what stands above its @RULE.
std::string_view from_first_section(std::string_view text);
// None if the file only has colours or icons, for a rule that is defined elsewhere.
std::optional<Automaton> read_rule_file(std::string_view text, const std::string& path);

}  // namespace gcac::notation
