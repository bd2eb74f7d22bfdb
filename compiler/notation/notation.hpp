#pragma once

// Golly's rule strings and rule files, as programs in our own language.

#include <string>
#include <string_view>
#include <vector>

#include "runtime/patterns/pattern.hpp"

namespace gcac::notation {

struct Translation {
  std::string rule;  // As Golly spells it, without a grid.
  std::string text;
  int states = 2;
  int range = 1;            // How far a cell sees.
  bool alternates = false;  // Whether the step differs between odd and even generations.
  std::string saved_rule;   // For Program::golly_rule.
};

struct Options {
  std::string place;                 // Where the rule was found, for messages.
  std::vector<std::string> folders;  // Searched for NAME.rule, before Golly's own.
  bool reads_files = true;           // From those, and from Golly's own.
  // Without a grid in the rule: dead cells lie outside, and not a torus; or they go on without end, as in
  // Golly.
  bool on_plane = false, is_endless = false;
  patterns::RuleFileSource own_rule_file;  // The pattern's, which comes before any other.
  bool has_own_boundary = false;           // Then of the rule's grid only the size is used.
  bool hides_background = true;            // Otherwise B0 is literal.
  bool has_density = false;                // Whether the soup has that parameter.
};

// `rule` is a rule string or a rule's name, and may end in a grid such as `:T30,20`.
Translation translate_rule(std::string_view rule, const Options& options);

// Whether the text is a rule file of Golly's, which shares the extension .rule with our programs.
bool is_rule_file(std::string_view text);
// `options.place` is the file's path. Of `rule`, only the grid is used.
Translation translate_rule_file(std::string_view text, const Options& options, std::string_view rule = {});

}  // namespace gcac::notation
