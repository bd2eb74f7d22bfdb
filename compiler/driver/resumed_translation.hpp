#pragma once

#include "compiler/driver/program_source.hpp"

namespace gcac {

// 0.1.0 ran B0 rules literally and passed over a pattern's own rule file. Where `checkpoint` is of such a
// run, this puts the program that it had in the place of `unit`, with a note. The name may hold braces.
void match_checkpoint(ir::Unit& unit, const ProgramSource& program, const sema::Options& overrides,
                      const std::string& checkpoint);

}  // namespace gcac
