#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace gcac::cpu {

// An instruction set that code can be built for ahead of time.
struct Level {
  std::string_view march;  // As the compiler's -march names it.
  int vector_bytes;
};

// Those of this architecture, oldest first: x86-64 and its -v2 to -v4, or armv8-a.
std::span<const Level> levels();
// The newest that this processor runs. It runs those before it too.
const Level& level();
bool runs(std::string_view march);

// The largest cache that a core has to itself.
std::int64_t core_cache_bytes();

// Differs between any two processors for which -march=native does.
std::string identity();

}  // namespace gcac::cpu
