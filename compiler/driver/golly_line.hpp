#pragma once

#include "compiler/ir/unit.hpp"

namespace gcac {

// A `// golly:` line is only a comment, and outlives the rule that it was written for. This drops the name,
// with a note, unless the program's step is that rule's.
void check_golly_line(ir::Unit& unit);

}  // namespace gcac
