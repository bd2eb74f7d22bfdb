#pragma once

#include <vector>

#include "compiler/syntax/tokens.hpp"

namespace gcac::syntax {

// Reports each `^` that reads as a power. That is a matter of how it is written, so the words decide: the
// tree of `a^2 + b^2` has no 2 beside its first `^`.
void refuse_carets_as_powers(const std::vector<Word>& words, diagnostics::Report& report);

}  // namespace gcac::syntax
