#include "compiler/notation/notation.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "compiler/notation/aliases.hpp"
#include "compiler/notation/rule_file.hpp"
#include "compiler/notation/rule_string.hpp"
#include "runtime/support/files.hpp"

namespace gcac::notation {
namespace {

using patterns::excerpt;

constexpr std::size_t max_rule_string = 4000;

std::optional<Automaton> from_folders(std::string_view name, const std::vector<std::string>& folders) {
  if (!is_rule_name(name)) return std::nullopt;
  for (const std::string& folder : folders) {
    const std::string path = std::filesystem::path(folder) / formatted("{}.rule", name);
    if (!is_file(path)) continue;
    const std::string text = read_text(path, patterns::max_rule_file_bytes);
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

std::optional<Automaton> built_in(RuleString rule) {
  if (lower_case(rule.text) == "wireworld") return wireworld_rule();
  const auto meaning = built_in_name(rule.text);
  if (!meaning) return std::nullopt;
  rule.text = *meaning;
  return birth_survival_rule(rule);
}

Automaton from_rule_string(RuleString rule, bool is_bounded) {
  if (auto automaton = von_neumann_rule(rule.text)) return *automaton;
  const std::string_view whole = rule.text;
  rule.marking = take_marking(rule.text);
  rule.text = without_alias(rule.text);
  const std::string text = lower_case(rule.text);
  const auto starts = [&](std::string_view letters) { return letters.find(text[0]) != text.npos; };
  const bool then_digit = patterns::is_digit(text[1]);
  const bool is_wolfram = starts("w") && then_digit;
  if (text.starts_with("map")) return map_rule(rule);
  if (is_wolfram || (starts("r") && then_digit) ||
      (patterns::is_digit(text[0]) && text.find(',') != text.npos)) {
    if (rule.marking != Marking::None)
      throw rule.fault("History and Super need a rule of births and survivals among the nearest cells");
    return is_wolfram ? wolfram_rule(rule) : larger_than_life_rule(rule, is_bounded);
  }
  if (starts("0123456789/_") || (starts("bsg") && (then_digit || text[1] == '/' || text[1] == '_')) ||
      (text.starts_with("bs") && patterns::is_digit(text[2])))
    return birth_survival_rule(rule);
  throw input_error(
      rule.place,
      "the rule {} is not known; write one such as B3/S23, or put Golly's rule file of that name "
      "beside the pattern or in the current folder",
      excerpt(whole));
}

Translation translation_of(const Automaton& automaton, std::string_view rule, const Options& options) {
  patterns::Topology topology = patterns::topology_of(rule, options.place);
  if (options.has_own_boundary && topology.has_seams()) topology = {topology.size};
  if (topology.has_seams() && automaton.program == "larger_than_life")
    throw input_error(options.place,
                      "as in Golly, Larger than Life runs on a plane or a torus, and not on {}",
                      topology.name());
  return {automaton.rule,
          program_text(automaton, topology,
                       !options.on_plane || automaton.births_from_nothing ? "wrap"
                       : options.is_endless                               ? "endless"
                                                                          : "fixed",
                       options.has_density),
          automaton.states,
          automaton.range,
          automaton.background == Background::Alternating,
          automaton.rule + (topology.has_seams() ? topology.suffix() : "")};
}

std::optional<Translation> from_own_rule_file(std::string_view rule, const Options& options) {
  const auto file =
      options.own_rule_file ? options.own_rule_file(patterns::without_topology(rule)) : std::nullopt;
  const auto automaton = file ? read_rule_file(file->text, file->path) : std::nullopt;
  if (!automaton) return std::nullopt;
  Translation translation = translation_of(*automaton, rule, options);
  translation.saved_rule += formatted("\n{}", from_first_section(file->text));
  return translation;
}

}  // namespace

Translation translate_rule(std::string_view rule, const Options& options) {
  if (rule.size() > max_rule_string)
    throw input_error(options.place, "the rule is longer than the limit of {} characters", max_rule_string);
  if (auto translation = from_own_rule_file(rule, options)) return *translation;
  const std::string_view bare = patterns::without_topology(rule);
  // As in Golly, a grid alone means Life.
  const RuleString string{.text = bare.empty() ? "B3/S23" : bare,
                          .place = options.place,
                          .hides_background = options.hides_background};
  std::optional<Automaton> automaton;
  if (options.reads_files) automaton = from_folders(string.text, options.folders);
  if (!automaton) automaton = built_in(string);
  if (!automaton && options.reads_files) automaton = from_folders(string.text, folders_of_golly());
  if (!automaton)
    automaton =
        from_rule_string(string, !options.on_plane || patterns::topology_of(rule, options.place).bounded());
  return translation_of(*automaton, rule, options);
}

Translation translate_rule_file(std::string_view text, const Options& options, std::string_view rule) {
  const std::optional<Automaton> automaton = read_rule_file(text, options.place);
  if (!automaton)
    throw input_error(options.place, "the rule file has no @TABLE or @TREE, so it defines no rule");
  return translation_of(*automaton, rule, options);
}

}  // namespace gcac::notation
