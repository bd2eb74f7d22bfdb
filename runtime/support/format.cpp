#define FMT_HEADER_ONLY
#include "runtime/support/format.hpp"

#include <fmt/ranges.h>

#include <tuple>

namespace gcac {

std::string formatted_with(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

// fmt 8 has no {:?}, but it escapes the strings of a tuple.
std::string in_quotes(std::string_view text) {
  const std::string tuple = fmt::format("{}", std::tuple(text));
  return tuple.substr(1, tuple.size() - 2);
}

std::string byte_count(double bytes) {
  for (const char* unit : {"bytes", "kB", "MB", "GB", "TB", "PB"}) {
    if (bytes < 999.5) return formatted("{:.3g} {}", bytes, unit);
    bytes /= 1000;
  }
  return formatted("{:.3g} EB", bytes);
}

}  // namespace gcac
