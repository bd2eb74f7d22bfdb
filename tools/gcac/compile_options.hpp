#pragma once

#include "compiler/driver/program_source.hpp"
#include "tools/gcac/options/command.hpp"

namespace gcac {

// FILE, then -D, --boundary, --rule, --strategy and --schedule under a heading of their own.
void add_compile_options(Command& command, CompileOptions& options);
// -D and --boundary alone.
void add_override_options(Command& command, sema::Options& overrides);

}  // namespace gcac
