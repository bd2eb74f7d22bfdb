#include "runtime/support/numbers.hpp"

#include <algorithm>
#include <charconv>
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

// Of a real's text, by moving its point, so that nothing is rounded.
std::optional<std::int64_t> exact_integer(std::string_view real) {
  const std::size_t mark = std::min(real.find_first_of("eE"), real.size());
  const std::optional<int> exponent = mark == real.size() ? 0 : whole_text_as<int>(real.substr(mark + 1), 10);
  if (!exponent) return std::nullopt;
  std::string digits(real.substr(0, mark));
  std::int64_t zeros = *exponent;
  if (const std::size_t point = digits.find('.'); point != digits.npos)
    zeros -= std::ssize(digits.erase(point, 1)) - std::int64_t(point);
  if (digits.find_first_not_of("+-0") == digits.npos) return 0;
  for (; zeros < 0 && digits.ends_with('0'); ++zeros) digits.pop_back();
  if (zeros < 0 || zeros > 18) return std::nullopt;
  return whole_text_as<std::int64_t>(digits.append(zeros, '0'), 10);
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
  return parse_real(digits) ? exact_integer(digits) : std::nullopt;
}

}  // namespace gcac
