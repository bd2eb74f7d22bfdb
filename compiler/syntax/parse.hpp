#pragma once

#include <string_view>

#include "compiler/syntax/tree.hpp"

namespace gcac::syntax {

// Takes any bytes. If they have a mistake of syntax, it raises the report with all that it found.
File parse(std::string_view text, diagnostics::Report& report);

}  // namespace gcac::syntax
