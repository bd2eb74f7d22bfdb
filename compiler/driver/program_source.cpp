#include "compiler/driver/program_source.hpp"

#include <algorithm>
#include <filesystem>

#include "compiler/driver/shipped_rules.hpp"
#include "compiler/notation/notation.hpp"
#include "runtime/patterns/text.hpp"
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
  if (const EmbeddedFile* const file = shipped_file(name)) return {name + ".rule", std::string(file->text)};
  throw input_error(name, "there is no such file, and no shipped rule of this name; {}",
                    std::filesystem::exists(name + ".rule", ignored)
                        ? formatted("did you mean {}.rule?", name)
                        : "`gcac list` shows those");
}

void take_pattern(patterns::Pattern& pattern, const std::string& rule, bool has_rule_file,
                  notation::Options& where) {
  where.on_plane = true;
  where.folders.insert(where.folders.begin(),
                       std::filesystem::path(split_part(pattern.name).file).parent_path());
  where.own_rule_file = pattern.own_rule_file;
  if (!rule.empty()) return patterns::replace_rule(pattern, rule, where.place);
  if (has_rule_file) return;
  if (pattern.rule.empty() && pattern.is_of_unnamed_rule)
    throw input_error(pattern.name,
                      "this pattern was saved from a rule that Golly has no name for; run it with its "
                      "program, as in `gcac run PROGRAM -i {}`, or give --rule",
                      pattern.name);
  where.place = pattern.rule_place;
}

std::shared_ptr<patterns::Pattern> pattern_in(const std::string& path) {
  return patterns::is_pattern_file(path) ? std::make_shared<patterns::Pattern>(patterns::read_pattern(path))
                                         : nullptr;
}

// The rule is that of `rule_file`, or else the options', or else the pattern's. The grid is that of the
// options' rule, or else the pattern's.
ProgramSource translated(const CompileOptions& options, const std::optional<sema::Source>& rule_file,
                         const std::shared_ptr<patterns::Pattern>& pattern, const std::string& place) {
  notation::Options where{
      .place = place, .folders = {"."}, .has_own_boundary = !options.overrides.boundaries.empty()};
  if (pattern) take_pattern(*pattern, options.rule, rule_file.has_value(), where);
  const std::string& rule = pattern ? pattern->rule : options.rule;
  const auto translate = [rule_file, rule](const notation::Options& how) {
    return rule_file ? notation::translate_rule_file(rule_file->text, how, rule)
                     : notation::translate_rule(rule, how);
  };
  where.is_endless = !where.has_own_boundary;
  const notation::Translation translation = translate(where);
  if (pattern && pattern->highest_state >= translation.states)
    throw input_error(pattern->name, "the pattern has state {}, and the rule {} has only 0 to {}",
                      pattern->highest_state, translation.rule, translation.states - 1);
  ProgramSource program = {.source = {formatted("<{}>", translation.rule), translation.text},
                           .pattern = pattern,
                           .is_translation = true,
                           .saved_rule = translation.saved_rule};
  program.translation_with_density = [translate, where]() mutable {
    where.has_density = true;
    return translate(where);
  };
  where.is_endless = false;
  program.bounded_translation = [translate, where] { return translate(where); };
  where.hides_background = false;
  where.own_rule_file = nullptr;
  if (!rule_file) program.released_translation = [translate, where] { return translate(where); };
  return program;
}

// The pattern, if there is one, stays as it was read, for the next rule.
ProgramSource under_rule(CompileOptions options, const std::shared_ptr<const patterns::Pattern>& pattern,
                         bool is_pattern, const std::string& swept_rule) {
  if (!swept_rule.empty()) options.rule = swept_rule;
  ProgramSource program = translated(
      options, {}, pattern ? std::make_shared<patterns::Pattern>(*pattern) : nullptr,
      swept_rule.empty() ? "--rule" : formatted("the swept rule {}", patterns::excerpt(swept_rule)));
  program.is_pattern = is_pattern;
  program.with_rule = [=](const std::string& rule) { return under_rule(options, pattern, is_pattern, rule); };
  return program;
}

}  // namespace

void CompileOptions::set_schedule(const std::string& schedule) {
  autotunes = lower_case(schedule) == "auto";
  tuning = autotunes ? Tuning() : parse_tuning(schedule);
}

std::vector<Boundary> parse_boundaries(const std::string& text) {
  std::vector<Boundary> boundaries;
  for (const std::string& word : split(lower_case(text), ',')) {
    const auto* const name = std::ranges::find(boundary_names, word);
    if (name == std::end(boundary_names) || boundaries.size() == 3)
      throw std::invalid_argument(
          "wrap, fixed, clamp, mirror or endless: one for all axes, or one for each, with commas");
    boundaries.push_back(Boundary(name - boundary_names));
  }
  return boundaries;
}

std::string boundaries_text(const std::vector<Boundary>& boundaries) {
  std::vector<std::string_view> names(boundaries.size());
  std::ranges::transform(boundaries, names.begin(),
                         [](Boundary boundary) { return boundary_names[int(boundary)]; });
  return joined(names, ",");
}

ProgramSource program_source(const CompileOptions& options, const std::string& input,
                             const std::string& swept_rule) {
  const auto of_pattern = [&](const std::shared_ptr<patterns::Pattern>& pattern) {
    return under_rule(options, pattern, true, swept_rule);
  };
  if (const auto pattern = options.text ? nullptr : pattern_in(options.file)) return of_pattern(pattern);
  if (options.file.empty() && !(options.rule.empty() && swept_rule.empty()))
    return under_rule(options, pattern_in(input), false, swept_rule);
  const auto not_one_program = [] {
    return call_error("give one program: a FILE, a shipped rule's name (see `gcac list`), or --rule");
  };
  if (options.file.empty()) throw not_one_program();
  sema::Source source = options.text ? sema::Source{options.file, decode_text(*options.text, options.file)}
                                     : file_or_shipped_rule(options.file);
  if (!options.text && patterns::is_pattern_text(source.text))
    return of_pattern(std::make_shared<patterns::Pattern>(patterns::parse_pattern(source.text, source.name)));
  if (!options.rule.empty()) throw not_one_program();
  return notation::is_rule_file(source.text) ? translated(options, source, pattern_in(input), source.name)
                                             : ProgramSource{std::move(source)};
}

ir::Unit unit_of(const ProgramSource& program, const sema::Options& overrides) {
  ir::Unit unit = sema::analyze(program.source, overrides);
  if (program.is_translation) unit.program.golly_rule = program.saved_rule;
  return unit;
}

}  // namespace gcac
