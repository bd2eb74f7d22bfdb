#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gcac {

// The whole of `text` as a real, in any locale: "0.5", "+1e-3", "-inf", "NaN".
std::optional<double> parse_real(std::string_view text);

// The whole of `text` as an integer: "-42", "0xFF", "0b101", "1_000", or an exact real such as "1e6".
std::optional<std::int64_t> parse_integer(std::string_view text);

// How many parts of this size hold the total. Neither may be negative.
constexpr std::int64_t divide_up(std::int64_t total, std::int64_t part) {
  return total / part + (total % part != 0);
}

}  // namespace gcac
