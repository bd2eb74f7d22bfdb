#pragma once

#include <RuleParser.h>

#include "compiler/syntax/tokens.hpp"

namespace gcac::syntax {

// Turns ANTLR's tree of a file that parsed into ours. `words` are its tokens, by index.
File build_tree(grammar::RuleParser::FileContext* file, const std::vector<Word>& words,
                diagnostics::Report& report);

}  // namespace gcac::syntax
