#include "runtime/support/numbers.hpp"

#include <charconv>
#include <cmath>
#include <string>

namespace gcac {
namespace {

template <class Number, class... Base>
std::optional<Number> whole_text_as(std::string_view text, Base... base) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (fault != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace

std::optional<double> parse_real(std::string_view text) { return whole_text_as<double>(text); }

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (const auto plain = whole_text_as<std::int64_t>(text, 10)) return plain;
  std::string digits(text);
  std::erase(digits, '_');
  const std::size_t sign = digits.starts_with('-') ? 1 : 0;
  const std::string prefix = digits.substr(sign, 2);
  const int base = prefix == "0x" || prefix == "0X" ? 16 : prefix == "0b" ? 2 : 10;
  if (base != 10) digits.erase(sign, 2);
  const auto integer = whole_text_as<std::int64_t>(digits, base);
  if (integer || base != 10) return integer;
  const std::optional<double> real = parse_real(digits);
  if (!real || !(std::abs(*real) <= 0x1p53) || *real != std::floor(*real)) return std::nullopt;
  return std::int64_t(*real);
}

}  // namespace gcac
