#include "compiler/notation/notation.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "compiler/notation/rule_file.hpp"
#include "compiler/notation/rule_string.hpp"
#include "runtime/support/files.hpp"

namespace gcac::notation {
namespace {

using patterns::excerpt;

constexpr std::size_t max_rule_string = 4000;
constexpr std::size_t max_rule_file_bytes = 64'000'000;

std::optional<Automaton> from_folders(std::string_view name, const std::vector<std::string>& folders) {
  if (!is_rule_name(name)) return std::nullopt;
  for (const std::string& folder : folders) {
    const std::string path = std::filesystem::path(folder) / formatted("{}.rule", name);
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) continue;
    const std::string text = read_text(path, max_rule_file_bytes);
    if (!is_rule_file(text)) continue;
    if (auto automaton = read_rule_file(text, path)) return automaton;
  }
  return std::nullopt;
}

std::vector<std::string> folders_of_golly() {
  std::vector<std::string> folders = {"/usr/local/share/golly/Rules", "/usr/share/golly/Rules"};
  if (const char* home = std::getenv("HOME"))
    folders.insert(folders.begin(), formatted("{}/.golly/Rules", home));
  return folders;
}

std::optional<Automaton> built_in(const RuleString& rule) {
  constexpr std::pair<std::string_view, std::string_view> aliases[] = {
      {"life", "B3/S23"}, {"conway", "B3/S23"},    {"highlife", "B36/S23"},
      {"seeds", "B2/S"},  {"briansbrain", "/2/3"}, {"starwars", "345/2/4"}};
  const std::string name = lower_case(rule.text);
  if (name == "wireworld") return wireworld_rule();
  for (const auto& [alias, meaning] : aliases)
    if (name == alias) return birth_survival_rule({meaning, rule.place});
  return std::nullopt;
}

Automaton from_rule_string(const RuleString& rule) {
  const std::string text = lower_case(rule.text);
  const auto starts = [&](std::string_view letters) { return letters.find(text[0]) != text.npos; };
  const bool then_digit = patterns::is_digit(text[1]);
  if (text.starts_with("map")) return map_rule(rule);
  if (starts("w") && then_digit) return wolfram_rule(rule);
  if ((starts("r") && then_digit) || (patterns::is_digit(text[0]) && text.find(',') != text.npos))
    return larger_than_life_rule(rule);
  if (starts("0123456789/_") || (starts("bsg") && (then_digit || text[1] == '/' || text[1] == '_')) ||
      (text.starts_with("bs") && patterns::is_digit(text[2])))
    return birth_survival_rule(rule);
  if (text == "jvn29" || text == "nobili32" || text == "hutton32")
    throw input_error(rule.place, "the rule {} is part of Golly's program, and is not supported",
                      excerpt(rule.text));
  throw input_error(
      rule.place,
      "the rule {} is not known; write one such as B3/S23, or put Golly's rule file of that name "
      "beside the pattern or in the current folder",
      excerpt(rule.text));
}

Translation translation_of(const Automaton& automaton, std::string_view rule, const Options& options) {
  const patterns::Topology topology = patterns::topology_of(rule, options.place);
  if (!topology.unsupported.empty())
    throw input_error(options.place,
                      "the rule {} runs on {}, which is not supported; a torus (:T) and a plane (:P) are",
                      excerpt(rule), topology.unsupported);
  return {automaton.rule, program_text(automaton, topology, options.on_plane), automaton.states,
          automaton.range};
}

}  // namespace

Translation translate_rule(std::string_view rule, const Options& options) {
  if (rule.size() > max_rule_string)
    throw input_error(options.place, "the rule is longer than the limit of {} characters", max_rule_string);
  const std::string_view bare = patterns::without_topology(rule);
  // As in Golly, a grid alone means Life.
  const RuleString string{bare.empty() ? "B3/S23" : bare, options.place};
  std::optional<Automaton> automaton = from_folders(string.text, options.folders);
  if (!automaton) automaton = built_in(string);
  if (!automaton) automaton = from_folders(string.text, folders_of_golly());
  return translation_of(automaton ? *automaton : from_rule_string(string), rule, options);
}

Translation translate_rule_file(std::string_view text, const Options& options, std::string_view rule) {
  const std::optional<Automaton> automaton = read_rule_file(text, options.place);
  if (!automaton)
    throw input_error(options.place, "the rule file has no @TABLE or @TREE, so it defines no rule");
  return translation_of(*automaton, rule, options);
}

}  // namespace gcac::notation
