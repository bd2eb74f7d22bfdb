#pragma once

#include "compiler/ir/unit.hpp"

namespace gcac {

// A `// golly:` line is only a comment, and outlives the rule that it was written for. This drops the name,
// with a note, unless the program's step is that rule's. Text that is not trusted must not make it read rule
// files.
void check_golly_line(ir::Unit& unit, bool reads_files = true);

}  // namespace gcac
