#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gcac::io {

// Walks the records of a CSV text, skipping those that are blank or begin with '#'.
class Records {
 public:
  // A separator of ' ' stands for any run of blanks.
  Records(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool next();
  // The same, but it also skips records whose cells are all empty.
  bool next_filled();
  // The same, but it skips only comments. A blank line has no cells.
  bool next_line();
  // Without their quotes and the blanks around them.
  const std::vector<std::string_view>& cells() const { return cells_; }
  // Empty beyond the last.
  std::string_view cell(std::size_t column) const { return column < cells_.size() ? cells_[column] : ""; }
  bool is_quoted(std::size_t cell) const { return quoted_[cell]; }
  // The cells that are not empty lie from the first of these up to the second, which is 0 if there are none.
  std::size_t first_filled() const;
  std::size_t end_filled() const;
  std::int64_t line() const { return line_; }
  const char* position() const { return rest_.data(); }

 private:
  // Returns false for a comment.
  bool read_record();
  std::string_view read_cell();
  bool is_blank(char letter) const;
  bool ends_cell(char letter) const;

  std::string_view rest_;
  char separator_;
  std::vector<std::string_view> cells_;
  std::vector<bool> quoted_;
  std::int64_t line_ = 0;
  std::int64_t quoted_lines_ = 0;  // That end within the cells of this record.
};

}  // namespace gcac::io
