#pragma once

#include "compiler/syntax/tree.hpp"

namespace gcac::syntax {

// One of the report's files, which may hold any bytes. If they have a mistake of syntax, it raises the report
// with all that it found.
File parse(diagnostics::Report& report, std::int32_t number = 0);

}  // namespace gcac::syntax
