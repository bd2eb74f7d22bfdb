#pragma once

// From FILE and the compile-time options to a checked program. Every command that compiles starts here.

#include "compiler/sema/analyze.hpp"
#include "runtime/patterns/pattern.hpp"
#include "tools/gcac/options/command.hpp"

namespace gcac {

struct CompileOptions {
  std::string file;  // A path, or the name of a shipped rule.
  std::string rule;  // In Golly's notation.
  sema::Options overrides;
  std::string strategy = "auto";
};

// FILE, then -D, --boundary, --rule and --strategy under a heading of their own.
void add_compile_options(Command& command, CompileOptions& options);
// -D and --boundary alone.
void add_override_options(Command& command, sema::Options& overrides);

struct ProgramSource {
  sema::Source source;
  // For a program that was translated from Golly's notation: its pattern, if any, and how far a cell sees.
  std::shared_ptr<const patterns::Pattern> pattern;
  int range = 1;
  bool is_translation = false;
};

// `input` is the file that fills the first field, if any. A pattern there gives a translated rule its grid.
ProgramSource program_source(const CompileOptions& options, const std::string& input = "");

// The .rule text that is compiled, which for Golly's files and rules is their translation.
inline sema::Source source_of(const CompileOptions& options) { return program_source(options).source; }

inline ir::Unit unit_of(const CompileOptions& options) {
  return sema::analyze(source_of(options), options.overrides);
}

}  // namespace gcac
