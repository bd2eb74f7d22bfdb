#pragma once

// What a program may ask of the compiler. docs/language.md states the same figures.

#include <cstdint>

#include "runtime/support/limits.hpp"

namespace gcac::limits {

constexpr std::int64_t source_bytes = 4 << 20;
constexpr std::int64_t tokens = 1 << 20;
constexpr std::int64_t errors = 20;

// These three keep the compiler's recursion within its stack.
constexpr std::int64_t nesting = 256;
constexpr std::int64_t chain = 1000;  // Operators in a row, or branches of one `if`.
constexpr std::int64_t depth = 2000;  // Both together, through calls and declarations.

constexpr std::int64_t inlined_terms = 500'000;
constexpr std::int64_t constant_steps = 200'000'000;

constexpr std::int64_t all_elements = 1 << 25;
constexpr std::int64_t cell_elements = 1 << 14;  // An array that every cell has: a field, or a rule's local.
constexpr std::int64_t array_rank = 8;
constexpr std::int64_t enum_states = 1 << 16;

constexpr std::int64_t radius = 500;
constexpr std::int64_t neighbors = 1 << 20;
constexpr std::int64_t offset = 1 << 20;

}  // namespace gcac::limits
