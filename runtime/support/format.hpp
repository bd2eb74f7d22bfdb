#pragma once

#include <fmt/core.h>

#include <string>

namespace gcac {

std::string formatted_with(fmt::string_view pattern, fmt::format_args arguments);

// fmt::format. fmt has no static archive, and this way its implementation is compiled only once.
template <class... Arguments>
std::string formatted(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  return formatted_with(pattern, fmt::make_format_args(arguments...));
}

template <class Strings>
std::string joined(const Strings& parts, std::string_view separator) {
  std::string text;
  bool first = true;
  for (const auto& part : parts) {
    if (!first) text += separator;
    text += part;
    first = false;
  }
  return text;
}

// In double quotes, with control characters escaped and what is no UTF-8 replaced.
std::string in_quotes(std::string_view text);

// "1.07 GB"
std::string byte_count(double bytes);

}  // namespace gcac
