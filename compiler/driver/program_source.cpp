#include "compiler/driver/program_source.hpp"

#include <algorithm>
#include <filesystem>

#include "compiler/driver/shipped_rules.hpp"
#include "compiler/notation/notation.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/words.hpp"

namespace gcac {
namespace {

// The front end has its own, lower limit. This one only keeps a wrong file from being read whole.
constexpr std::size_t max_source_file = 64 << 20;

// A file wins over a shipped rule of its name, unless it is a folder or a program that `gcac build` made.
sema::Source file_or_shipped_rule(const std::string& name) {
  std::error_code ignored;
  const bool is_bare = name.find_first_of("./") == name.npos;
  if (!is_bare || std::filesystem::is_regular_file(name, ignored)) {
    std::string text = read_text(name, max_source_file);
    if (!is_bare || !text.starts_with("\177ELF")) return {name, std::move(text)};
  }
  for (const EmbeddedFile& file : shipped_rule_files())
    if (shipped_name(file) == name) return {name + ".rule", std::string(file.text)};
  throw input_error(name, "there is no such file, and no shipped rule of this name; {}",
                    std::filesystem::exists(name + ".rule", ignored)
                        ? formatted("did you mean {}.rule?", name)
                        : "`gcac list` shows those");
}

// The rule is that of `rule_file`, or else `rule`, or else the pattern's. The grid is that of `rule`, or else
// the pattern's.
ProgramSource translated(const std::string& rule, const std::optional<sema::Source>& rule_file,
                         const std::string& input) {
  notation::Options where{.place = rule_file ? rule_file->name : "--rule", .folders = {"."}};
  std::shared_ptr<patterns::Pattern> pattern;
  std::string whole_rule = rule;
  if (patterns::is_pattern_file(input)) {
    pattern = std::make_shared<patterns::Pattern>(patterns::read_pattern(input));
    where.on_plane = true;
    where.folders.insert(where.folders.begin(), std::filesystem::path(input).parent_path());
    if (rule.empty() && !rule_file && pattern->rule.empty() && pattern->is_of_unnamed_rule)
      throw input_error(input,
                        "this pattern was saved from a rule that Golly has no name for; run it with its "
                        "program, as in `gcac run PROGRAM -i {}`, or give --rule",
                        input);
    if (rule.empty() && !rule_file) where.place = pattern->rule_place;
    if (!rule.empty()) patterns::replace_rule(*pattern, rule, where.place);
    whole_rule = pattern->rule;
  }
  const notation::Translation translation =
      rule_file ? notation::translate_rule_file(rule_file->text, where, whole_rule)
                : notation::translate_rule(whole_rule, where);
  if (pattern && pattern->highest_state >= translation.states)
    throw input_error(input, "the pattern has state {}, and the rule {} has only 0 to {}",
                      pattern->highest_state, translation.rule, translation.states - 1);
  return {{formatted("<{}>", translation.rule), translation.text}, pattern, translation.range, true};
}

}  // namespace

std::vector<Boundary> parse_boundaries(const std::string& text) {
  constexpr std::string_view names[] = {"wrap", "fixed", "clamp", "mirror"};  // In the order of Boundary.
  std::vector<Boundary> boundaries;
  for (const std::string& word : split(lower_case(text), ',')) {
    const auto* const name = std::ranges::find(names, word);
    if (name == std::end(names) || boundaries.size() == 3)
      throw std::invalid_argument(
          "wrap, fixed, clamp or mirror: one for all axes, or one for each, with commas");
    boundaries.push_back(Boundary(name - names));
  }
  return boundaries;
}

ProgramSource program_source(const CompileOptions& options, const std::string& input) {
  if (!options.text && patterns::is_pattern_file(options.file))
    return translated(options.rule, {}, options.file);
  if (options.file.empty() == options.rule.empty())
    throw call_error("give one program: a FILE, a shipped rule's name (see `gcac list`), or --rule");
  if (options.file.empty()) return translated(options.rule, {}, input);
  sema::Source source = options.text ? sema::Source{options.file, decode_text(*options.text, options.file)}
                                     : file_or_shipped_rule(options.file);
  return notation::is_rule_file(source.text) ? translated("", source, input)
                                             : ProgramSource{std::move(source)};
}

}  // namespace gcac
