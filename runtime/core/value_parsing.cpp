#include "runtime/core/value_parsing.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/prelude/f16.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac {

std::optional<Bits> parse_value(const ScalarType& type, const std::string& text) {
  if (is_real(type.computed())) {
    const std::optional<double> real = parse_real(text);
    if (!real) return std::nullopt;
    if (type.kind == ScalarType::Kind::F64) return bits_of(*real);
    const float rounded =
        type.kind == ScalarType::Kind::F16 ? prelude::round_f16(float(*real)) : float(*real);
    if (std::isinf(rounded) && !std::isinf(*real)) return std::nullopt;
    return bits_of(rounded);
  }
  const std::string word = lower_case(text);
  if (type.kind == ScalarType::Kind::Bool && (word == "true" || word == "false")) return Bits(word == "true");
  const auto state = std::ranges::find(type.states, text.substr(text.find('.') + 1));
  if (state != type.states.end()) return state - type.states.begin();
  const std::optional<std::int64_t> integer = parse_integer(text);
  return integer && *integer >= type.lowest() && *integer <= type.highest() ? integer : std::nullopt;
}

std::string accepted_values(const ScalarType& type) {
  if (is_real(type.computed())) return formatted("a number that fits {}", type.name());
  if (type.kind == ScalarType::Kind::Bool) return "true or false";
  if (type.kind == ScalarType::Kind::Enum) return "one of " + joined(type.states, ", ");
  return type.width == 64 ? "a whole number"
                          : formatted("a whole number from {} to {}", type.lowest(), type.highest());
}

}  // namespace gcac
