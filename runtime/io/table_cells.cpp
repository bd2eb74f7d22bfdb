#include "runtime/io/table_cells.hpp"

#include <algorithm>
#include <cctype>

#include "runtime/support/files.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::io {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

// Returns whether each of the marks stood between groups of three digits.
bool drop_thousands(std::string& text, char mark) {
  for (std::size_t at = text.find(mark); at != text.npos; at = text.find(mark, at)) {
    const std::size_t end = std::min(text.find_first_not_of(decimal_digits, at + 1), text.size());
    if (at == 0 || end != at + 4 || text.find_first_not_of("+-0123456789") < at) return false;
    text.erase(at, 1);
  }
  return true;
}

}  // namespace

std::optional<std::string> number_text(std::string_view cell, const TableStyle& style) {
  if (style.comma != true && parse_real(cell)) return std::string(cell);
  std::string text = lower_case(cell);
  if (text == "true" || text == "false") return text == "true" ? "1" : "0";
  if (text.starts_with("\u2212")) text.replace(0, 3, "-");
  const bool is_percentage = text.ends_with('%');
  if (is_percentage) text.resize(text.find_last_not_of("% ") + 1);
  if (style.comma && !drop_thousands(text, *style.comma ? '.' : ',')) return std::nullopt;
  if (text.starts_with(',') || text.ends_with(',')) return std::nullopt;
  std::ranges::replace(text, ',', '.');
  if (is_percentage && style.percent != false) text += "e-2";
  return parse_real(text) ? std::optional(text) : std::nullopt;
}

std::optional<double> number_in(std::string_view cell) {
  const std::optional<std::string> text = number_text(cell);
  return text ? parse_real(*text) : std::nullopt;
}

bool is_missing_value(std::string_view cell) {
  const std::string word = lower_case(cell);
  return word.empty() || word[0] == '#' || word == "na" || word == "n/a" || word == "null" || word == "none";
}

bool is_quantity(std::string_view cell) {
  const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0; };
  const std::size_t first = cell.find_first_of(decimal_digits);
  return first != cell.npos && std::ranges::none_of(cell.substr(0, first), is_letter) &&
         std::ranges::count_if(cell, is_letter) <= 2;
}

bool could_be_thousands(std::string_view cell) {
  cell.remove_prefix(cell.starts_with('-'));
  const std::size_t mark = cell.find_first_of(",.");
  return mark >= 1 && mark <= 3 && cell[0] != '0' && cell.size() == mark + 4 &&
         cell.find_first_not_of(decimal_digits, mark + 1) == cell.npos;
}

}  // namespace gcac::io
