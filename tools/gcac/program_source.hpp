#pragma once

// From FILE and the compile-time options to a checked program. Every command that compiles starts here.

#include "compiler/sema/analyze.hpp"
#include "runtime/cli/command.hpp"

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

sema::Source source_of(const CompileOptions& options);

inline ir::Unit unit_of(const CompileOptions& options) {
  return sema::analyze(source_of(options), options.overrides);
}

}  // namespace gcac
