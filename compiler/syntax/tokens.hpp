#pragma once

#include <string_view>
#include <vector>

#include "compiler/syntax/tree.hpp"

namespace gcac::syntax {

// A token that is not a comment. The last of a file is empty.
struct Word {
  std::string_view text;
  Span span;
};

// The value of a Number token, as an Integer or a Real. Only a negated literal may be 2^63.
Expression read_number(const Word& word, bool negated, diagnostics::Report& report);

// What a String token stands for.
std::string read_string(const Word& word, diagnostics::Report& report);

// The text of a comment, without its marks.
std::string comment_text(std::string_view comment);

}  // namespace gcac::syntax
