#pragma once

// The executable or shared library that this code is linked into.

#include <string>

namespace gcac {

// The linker's digest of it, for cache keys. A copy elsewhere, or a stripped one, has the same.
std::string build_identity();

// The path of one of gcac's own helper programs, beside it or in ../libexec/gcac; or empty.
std::string find_helper_program(const std::string& name);

}  // namespace gcac
