#pragma once

// The values of --input and --output. A std::invalid_argument says what was expected instead.

#include "runtime/simulation/setup.hpp"

namespace gcac::run {

// [NAME=]FILE. What stands before '=' is a name only if it could be one, so `./t=2.npy` is a file.
NamedFile parse_input(const std::string& text);

// [NAME[,NAME...]=]FILE. What could be mistyped names is refused, since it would make a file of that name.
NamedFile parse_output(const std::string& text);

}  // namespace gcac::run
