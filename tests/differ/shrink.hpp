#pragma once

#include <functional>
#include <string>

namespace gcac::differential {

// Drops statements and blocks, opens blocks, and replaces what is in parentheses by a part of it or by a
// literal, for as long as the program stays well typed and `still_fails`. It takes the generator's layout.
std::string shrink(std::string source, const std::function<bool(const std::string&)>& still_fails);

}  // namespace gcac::differential
