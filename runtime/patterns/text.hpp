#pragma once

// What the readers of Golly's line-based formats share.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/support/error.hpp"

namespace gcac::patterns {

// Walks the lines of a text, and knows its place for messages. It owns neither the text nor the name.
class Lines {
 public:
  Lines(std::string_view text, std::string_view name) : rest_(text), name_(name) {}

  // Moves to the next line, or returns false at the end.
  bool next();
  // Without the blanks around it.
  std::string_view line() const;
  std::string_view indented_line() const { return line_; }
  std::string place() const { return formatted("{}:{}", name_, number_); }

  // `word` as a number in lowest..highest. Anything else is an error that calls it `what`.
  std::int64_t number(std::string_view word, std::string_view what, std::int64_t lowest,
                      std::int64_t highest) const;

 private:
  std::string_view rest_;
  std::string_view name_;
  std::string_view line_;
  std::int64_t number_ = 0;
};

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
std::string_view trimmed(std::string_view text);
// The non-empty pieces between any of the separators.
std::vector<std::string_view> words(std::string_view text, std::string_view separators = " \t");
// `prefix` is in lower case, and `text` in any.
bool begins_with(std::string_view text, std::string_view prefix);
std::optional<std::int64_t> whole_number(std::string_view word);
// For a message: in quotes, short, and with no control characters.
std::string excerpt(std::string_view text);

}  // namespace gcac::patterns
