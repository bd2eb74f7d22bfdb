#pragma once

// What the cache and the two compilers' drivers share.

#include <string>
#include <string_view>
#include <vector>

namespace gcac::jit {

// Empty if the variable is not set.
std::string environment(const char* name);

// A compiler refused source that we made, which is our bug. The evidence goes to a file.
[[noreturn]] void report_rejection(std::string_view compiler, const std::vector<std::string>& options,
                                   std::string_view log, std::string_view source);

}  // namespace gcac::jit
