#pragma once

// From FILE and the compile-time options to a checked program. Every command that compiles starts here.

#include "compiler/notation/notation.hpp"
#include "compiler/sema/analyze.hpp"
#include "runtime/engine/tuning.hpp"
#include "runtime/patterns/pattern.hpp"

#include <memory>
#include <optional>

namespace gcac {

struct CompileOptions {
  std::string file;                 // A path, or the name of a shipped rule.
  std::optional<std::string> text;  // In place of the file's.
  std::string rule;                 // In Golly's notation.
  sema::Options overrides;
  std::string strategy = "auto";
  Tuning tuning;
  bool autotunes = true;  // Whether a run may leave that for a faster schedule.

  // As --schedule. A std::invalid_argument says what was expected.
  void set_schedule(const std::string& schedule);
};

// "wrap" or "wrap,fixed". A std::invalid_argument says what was expected.
std::vector<Boundary> parse_boundaries(const std::string& text);
std::string boundaries_text(const std::vector<Boundary>& boundaries);

struct ProgramSource {
  sema::Source source;
  // For a program that was translated from Golly's notation: its pattern, if any.
  std::shared_ptr<const patterns::Pattern> pattern;
  bool is_translation = false;
  bool is_pattern = false;  // Whether FILE is that pattern, and not an input.
  std::string saved_rule;   // For Program::golly_rule.
  // The same rule with no endless axis, and as 0.1.0 translated it, whose checkpoints need that. May be null.
  std::function<notation::Translation()> bounded_translation;
  std::function<notation::Translation()> released_translation;
  // With the parameter `density`. Only a run that names it gets that, since a checkpoint holds the text's
  // digest.
  std::function<notation::Translation()> translation_with_density;
  // The same pattern or soup under another rule. Null for a program or a rule file.
  std::function<ProgramSource(const std::string& rule)> with_rule;
};

// `input` is the file that fills the first field, if any. A pattern there gives a translated rule its grid.
// `swept_rule` is the first of a sweep. It stands for --rule, unless FILE is a program.
ProgramSource program_source(const CompileOptions& options, const std::string& input = "",
                             const std::string& swept_rule = "");

// The .rule text that is compiled, which for Golly's files and rules is their translation.
inline sema::Source source_of(const CompileOptions& options) { return program_source(options).source; }

ir::Unit unit_of(const ProgramSource& program, const sema::Options& overrides);

inline ir::Unit unit_of(const CompileOptions& options) {
  return unit_of(program_source(options), options.overrides);
}

}  // namespace gcac
