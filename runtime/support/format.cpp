#define FMT_HEADER_ONLY
#include "runtime/support/format.hpp"

namespace gcac {

std::string formatted_with(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string byte_count(double bytes) {
  for (const char* unit : {"bytes", "kB", "MB", "GB", "TB", "PB"}) {
    if (bytes < 999.5) return formatted("{:.3g} {}", bytes, unit);
    bytes /= 1000;
  }
  return formatted("{:.3g} EB", bytes);
}

}  // namespace gcac
