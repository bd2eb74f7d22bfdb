#include "runtime/patterns/writer.hpp"

#include <algorithm>
#include <vector>

#include "runtime/support/error.hpp"

namespace gcac::patterns {
namespace {

using RowCells = std::span<const std::uint8_t>;

// `encode` appends a row's text to `text`, which is written out after each block.
void write_rows(OutputFile& file, Point size, const RowsSource& source, std::string& text,
                const std::function<void(RowCells)>& encode) {
  const std::int64_t block_rows = std::clamp<std::int64_t>((1 << 22) / size[0], 1, size[1]);
  std::vector<std::uint8_t> block(block_rows * size[0]);
  for (std::int64_t top = 0; top < size[1]; top += block_rows) {
    const std::int64_t rows = std::min(block_rows, size[1] - top);
    source(top, std::span(block).first(rows * size[0]));
    for (std::int64_t row = 0; row < rows; ++row) encode(RowCells(block).subspan(row * size[0], size[0]));
    file.write(text);
    text.clear();
  }
}

std::string state_letters(int state, bool multi_state) {
  if (!multi_state) return state == 0 ? "b" : "o";
  if (state == 0) return ".";
  const char letter = char('A' + (state - 1) % 24);
  return state <= 24 ? std::string{letter} : std::string{char('p' + (state - 25) / 24), letter};
}

}  // namespace

void write_rle(OutputFile& file, const Heading& heading, const RowsSource& source) {
  constexpr std::size_t line_length = 70;
  const auto [width, height] = heading.size;
  std::string text =
      formatted("#CXRLE Pos={},{}{}\n#C {}\nx = {}, y = {}{}\n", -(width / 2), -(height / 2),
                heading.generation ? formatted(" Gen={}", *heading.generation) : "", heading.comment, width,
                height, heading.rule.empty() ? "" : ", rule = " + heading.rule);
  std::size_t column = 0;
  const auto put = [&](std::int64_t count, const std::string& letters) {
    const std::string item = count > 1 ? std::to_string(count) + letters : letters;
    if (column + item.size() > line_length) {
      text += '\n';
      column = 0;
    }
    text += item;
    column += item.size();
  };
  std::int64_t ended_rows = 0;
  write_rows(file, heading.size, source, text, [&](RowCells row) {
    for (auto start = row.begin(); start != row.end();) {
      const auto end = std::find_if(start, row.end(), [state = *start](int cell) { return cell != state; });
      if (*start == 0 && end == row.end()) break;
      if (ended_rows > 0) put(ended_rows, "$");
      ended_rows = 0;
      put(end - start, state_letters(*start, heading.multi_state));
      start = end;
    }
    ++ended_rows;
  });
  put(1, "!");
  file.write(text + "\n" + heading.rule_file);
}

void write_plaintext(OutputFile& file, const Heading& heading, const RowsSource& source) {
  ensure(!heading.multi_state, "plaintext has two states");
  std::string text = formatted("!{}\n", heading.comment);
  if (!heading.rule.empty()) text += formatted("!Rule: {}\n", heading.rule);
  if (heading.generation) text += formatted("!Generation: {}\n", *heading.generation);
  write_rows(file, heading.size, source, text, [&](RowCells row) {
    for (const std::uint8_t cell : row) text += cell == 0 ? '.' : 'O';
    text += '\n';
  });
}

}  // namespace gcac::patterns
