#include "runtime/io/table_records.hpp"

#include <algorithm>
#include <utility>

namespace gcac::io {
namespace {

std::string_view without_blanks(std::string_view cell) {
  // The last is a no-break space, which comes with text pasted from the web.
  for (std::size_t before = 0; before != cell.size();) {
    before = cell.size();
    for (const std::string_view blank : {" ", "\t", "\xC2\xA0"}) {
      if (cell.starts_with(blank)) cell.remove_prefix(blank.size());
      if (cell.ends_with(blank)) cell.remove_suffix(blank.size());
    }
  }
  return cell;
}

}  // namespace

bool Records::is_blank(char letter) const { return letter == ' ' || (letter == '\t' && separator_ != '\t'); }

bool Records::ends_cell(char letter) const {
  return letter == '\n' || letter == '\r' || (separator_ == ' ' ? is_blank(letter) : letter == separator_);
}

std::string_view Records::read_cell() {
  while (!rest_.empty() && is_blank(rest_[0])) rest_.remove_prefix(1);
  std::size_t end = 0;
  for (bool quoted = false; end < rest_.size(); ++end) {
    if (rest_[end] == '"' && rest_[0] == '"') quoted = !quoted;
    if (!quoted && ends_cell(rest_[end])) break;
    quoted_lines_ += rest_[end] == '\n';
  }
  const std::string_view cell = without_blanks(rest_.substr(0, end));
  rest_.remove_prefix(end);
  const bool in_quotes = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  quoted_.push_back(in_quotes);
  return in_quotes ? without_blanks(cell.substr(1, cell.size() - 2)) : cell;
}

bool Records::read_record() {
  line_ += 1 + std::exchange(quoted_lines_, 0);
  cells_.clear();
  quoted_.clear();
  // "#N/A" and its like are a spreadsheet's failed cells, not comments.
  const bool is_comment = rest_[0] == '#' && rest_.find_first_not_of("#ABCDEFGHIJKLMNOPQRSTUVWXYZ") < 2;
  if (is_comment) rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_of("\r\n")));
  for (bool more = true; more;) {
    cells_.push_back(read_cell());
    more = !rest_.empty() && rest_[0] != '\n' && rest_[0] != '\r';
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : !rest_.empty());
  }
  // A blank line has no cell, and blanks at the end of a line divide nothing.
  if ((separator_ == ' ' || cells_.size() == 1) && cells_.back().empty() && !quoted_.back())
    cells_.pop_back();
  return !is_comment;
}

bool Records::next_line() {
  while (!rest_.empty())
    if (read_record()) return true;
  return false;
}

bool Records::next() {
  for (cells_.clear(); cells_.empty() && !rest_.empty();) read_record();
  return !cells_.empty();
}

bool Records::next_filled() {
  while (next())
    if (end_filled() > 0) return true;
  return false;
}

std::size_t Records::first_filled() const {
  return std::ranges::find_if_not(cells_, &std::string_view::empty) - cells_.begin();
}

std::size_t Records::end_filled() const {
  return cells_.rend() -
         std::find_if(cells_.rbegin(), cells_.rend(), [](std::string_view cell) { return !cell.empty(); });
}

}  // namespace gcac::io
