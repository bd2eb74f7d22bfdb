#define FMT_HEADER_ONLY
#include "runtime/support/format.hpp"

#include <nlohmann/json.hpp>

namespace gcac {

std::string formatted_with(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

// fmt 8 has no {:?}.
std::string in_quotes(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string byte_count(double bytes) {
  for (const char* unit : {"bytes", "kB", "MB", "GB", "TB", "PB"}) {
    if (bytes < 999.5) return formatted("{:.3g} {}", bytes, unit);
    bytes /= 1000;
  }
  return formatted("{:.3g} EB", bytes);
}

}  // namespace gcac
