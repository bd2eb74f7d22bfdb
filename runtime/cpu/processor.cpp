#include "runtime/cpu/processor.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif
#include <sys/auxv.h>
#include <unistd.h>

#include "runtime/support/format.hpp"

namespace gcac::cpu {
namespace {

#if defined(__x86_64__)

constexpr Level known_levels[] = {{"x86-64", 16}, {"x86-64-v2", 16}, {"x86-64-v3", 32}, {"x86-64-v4", 64}};

// The built-in also asks whether the system saves the wide registers.
int level_index() {
#define HAS(feature) __builtin_cpu_supports(feature)
  if (!(HAS("ssse3") && HAS("sse4.2") && HAS("popcnt"))) return 0;
  if (!(HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"))) return 1;
  if (!(HAS("avx512f") && HAS("avx512bw") && HAS("avx512cd") && HAS("avx512dq") && HAS("avx512vl"))) return 2;
  return 3;
#undef HAS
}

std::string features() {
  std::string text;
  for (const auto& [leaf, part] : {std::pair{0U, 0U}, {1, 0}, {7, 0}, {7, 1}, {0x80000001, 0}}) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    __get_cpuid_count(leaf, part, &a, &b, &c, &d);
    // In leaf 1, b tells which core answered.
    text += formatted(" {:x} {:x} {:x} {:x}", a, leaf == 1 ? 0 : b, c, d);
  }
  return text;
}

#elif defined(__aarch64__)

constexpr Level known_levels[] = {{"armv8-a", 16}};
int level_index() { return 0; }
std::string features() { return formatted(" {:x} {:x}", getauxval(AT_HWCAP), getauxval(AT_HWCAP2)); }

#else
#error "gcac runs on x86-64 and AArch64"
#endif

}  // namespace

std::span<const Level> levels() { return known_levels; }

const Level& level() { return known_levels[level_index()]; }

bool runs(std::string_view march) {
  for (const Level& candidate : levels().first(level_index() + 1))
    if (candidate.march == march) return true;
  return march == "native";
}

std::int64_t core_cache_bytes() {
  // The C library does not know it on AArch64.
  const std::int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return bytes > 0 ? bytes : 1 << 20;
}

std::string identity() { return std::string(level().march) + features(); }

}  // namespace gcac::cpu
