#pragma once

// The limits that a program's text and its data share.

#include <cstdint>

namespace gcac::limits {

constexpr std::int64_t array_elements = 1 << 22;

}  // namespace gcac::limits
