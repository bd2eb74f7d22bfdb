#include "compiler/syntax/tokens.hpp"

#include <bit>
#include <charconv>

#include "runtime/support/files.hpp"

namespace gcac::syntax {

using diagnostics::Mistake;

Expression read_number(const Word& word, bool negated, diagnostics::Report& report) {
  std::string digits = lower_case(word.text);
  std::erase(digits, '_');
  const int base = digits.starts_with("0x") ? 16 : digits.starts_with("0b") ? 2 : 10;
  const char* first = digits.data() + (base == 10 ? 0 : 2);
  const char* last = digits.data() + digits.size();

  Expression number = {Expression::Kind::Integer, word.span};
  std::from_chars_result read = {};
  if (base == 10 && digits.find_first_of(".e") != std::string::npos) {
    double value = 0;
    read = std::from_chars(first, last, value);
    number.kind = Expression::Kind::Real;
    number.bits = std::bit_cast<std::int64_t>(negated ? -value : value);
  } else {
    // Hexadecimal and binary literals are patterns of bits, so they may fill all 64.
    std::uint64_t value = 0;
    read = std::from_chars(first, last, value, base);
    if (base == 10 && value > std::uint64_t(INT64_MAX) + negated) read.ec = std::errc::result_out_of_range;
    number.bits = std::int64_t(negated ? 0 - value : value);
  }

  if (read.ptr != last || read.ec == std::errc::invalid_argument)
    report.add(Mistake::BadNumber, word.span, word.text,
               "not a number; write one like 42, 0xFF, 0.5 or 1e-3");
  else if (read.ec != std::errc())
    report.add(Mistake::BadNumber, word.span, word.text, "beyond the range of 64 bits");
  return number;
}

std::string read_string(const Word& word, diagnostics::Report& report) {
  std::string value;
  for (std::size_t at = 1; at < word.text.size(); ++at) {
    if (word.text[at] == '"') return value;
    if (word.text[at] == '\\' && (word.text[at + 1] == '"' || word.text[at + 1] == '\\')) ++at;
    value += word.text[at];
  }
  report.add(Mistake::Unterminated, word.span, "string", '"');
  return value;
}

std::string comment_text(std::string_view comment) {
  if (comment.starts_with("/*") && comment.size() >= 4) comment.remove_suffix(2);
  comment.remove_prefix(std::min(comment.size(), comment.find_first_not_of("/* \t\n")));
  return std::string(comment.substr(0, comment.find_last_not_of(" \t\n") + 1));
}

}  // namespace gcac::syntax
