#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gcac::io {

// Walks the records of a CSV text, skipping those that are empty or begin with '#'.
class Records {
 public:
  // A separator of ' ' stands for any run of blanks.
  Records(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool next();
  // Without their quotes and the blanks around them, and without the empty cells that end the record.
  const std::vector<std::string_view>& cells() const { return cells_; }
  std::int64_t line() const { return line_; }
  const char* position() const { return rest_.data(); }

 private:
  void read_record();
  std::string_view read_cell();
  bool is_blank(char letter) const;
  bool ends_cell(char letter) const;

  std::string_view rest_;
  char separator_;
  std::vector<std::string_view> cells_;
  std::int64_t line_ = 0;
};

}  // namespace gcac::io
