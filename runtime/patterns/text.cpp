#include "runtime/patterns/text.hpp"

#include <algorithm>
#include <charconv>

#include "runtime/support/files.hpp"

namespace gcac::patterns {

bool Lines::next() {
  if (rest_.empty()) return false;
  line_ = rest_.substr(0, rest_.find('\n'));
  rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
  ++number_;
  return true;
}

std::string_view Lines::line() const { return trimmed(line_); }

std::int64_t Lines::number(std::string_view word, std::string_view what, std::int64_t lowest,
                           std::int64_t highest) const {
  const std::optional<std::int64_t> value = whole_number(word);
  if (!value || *value < lowest || *value > highest)
    throw input_error(place(), "{} must be a number from {} to {}, not {}", what, lowest, highest,
                      excerpt(word));
  return *value;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\f\x1A";  // DOS ended a file with Ctrl-Z.
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> words(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> found;
  for (std::size_t start = text.find_first_not_of(separators); start != text.npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    found.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return found;
}

bool begins_with(std::string_view text, std::string_view prefix) {
  return lower_case(text.substr(0, prefix.size())) == prefix;
}

std::optional<std::int64_t> whole_number(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  std::int64_t value = 0;
  const auto [end, fault] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (fault != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return value;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown;
  for (const unsigned char letter : text.substr(0, longest))
    shown += letter >= ' ' && letter <= '~' ? std::string(1, char(letter)) : formatted("\\x{:02X}", letter);
  return formatted("'{}{}'", shown, text.size() > longest ? "..." : "");
}

}  // namespace gcac::patterns
