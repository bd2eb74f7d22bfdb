#pragma once

// What to say about a mistake of syntax, and where to go on after it.

#include <cstddef>
#include <string>
#include <vector>

#include "compiler/syntax/tokens.hpp"

namespace gcac::syntax {

// Where the parser was stopped. Positions count words.
struct Obstacle {
  std::size_t declaration = 0;  // The start of the declaration that it was in.
  std::size_t item = 0;         // The start of the statement or field, or else of the declaration.
  std::size_t at = 0;
  std::vector<std::string> expected;  // Literals as they are written, and the names of other tokens.
};

struct Resumption {
  std::size_t at = 0;
  bool leaves_declaration = false;
};

// Reports one mistake, and skips the rest of the item that it spoils.
Resumption recover(const std::vector<Word>& words, const Obstacle& obstacle, diagnostics::Report& report);

}  // namespace gcac::syntax
