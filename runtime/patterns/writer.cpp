#include "runtime/patterns/writer.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/support/error.hpp"

namespace gcac::patterns {
namespace {

// Text that goes to its file a block at a time.
class Spool {
 public:
  explicit Spool(OutputFile& file) : file_(file) {}

  void add(std::string_view text) {
    text_ += text;
    if (text_.size() > 1 << 20) flush();
  }
  void repeat(char letter, std::int64_t count) {
    for (constexpr std::int64_t most = 1 << 16; count > 0; count -= most)
      add(std::string(std::min(count, most), letter));
  }
  void flush() { file_.write(std::exchange(text_, {})); }

 private:
  OutputFile& file_;
  std::string text_;
};

std::string state_letters(int state, bool multi_state) {
  if (!multi_state) return state == 0 ? "b" : "o";
  if (state == 0) return ".";
  const char letter = char('A' + (state - 1) % 24);
  return state <= 24 ? std::string{letter} : std::string{char('p' + (state - 25) / 24), letter};
}

class MacrocellLines {
 public:
  MacrocellLines(Spool& text, bool multi_state) : text_(text), multi_state_(multi_state) {}

  SquareNumber part_of(const Tile& tile, int level, int x, int y) {
    if (level == 0) return tile[y * tile_side + x];
    if (level == picture_level && !multi_state_) return picture_of(tile, x, y);
    const int half = 1 << (level - 1);
    Quarters quarters;
    for (int n = 0; n < 4; ++n) quarters[n] = part_of(tile, level - 1, x + n % 2 * half, y + n / 2 * half);
    return node(level, quarters);
  }

  SquareNumber join(const Quarters& quarters) {
    return node(levels_[std::ranges::max(quarters)] + 1, quarters);
  }

 private:
  SquareNumber node(int level, const Quarters& quarters) {
    if (quarters == Quarters()) return 0;
    return line(level,
                formatted("{} {} {} {} {}", level, quarters[0], quarters[1], quarters[2], quarters[3]));
  }

  SquareNumber picture_of(const Tile& tile, int left, int top) {
    std::string rows;
    for (int y = top; y < top + 8; ++y) {
      for (int x = left; x < left + 8; ++x) rows += tile[y * tile_side + x] != 0 ? '*' : '.';
      rows.erase(rows.find_last_not_of('.') + 1);
      rows += '$';
    }
    return rows.find('*') == rows.npos ? 0 : line(picture_level, rows);
  }

  SquareNumber line(int level, const std::string& words) {
    const auto [entry, is_new] = numbers_.try_emplace(words, levels_.size());
    if (!is_new) return entry->second;
    text_.add(words + "\n");
    levels_.push_back(level);
    return entry->second;
  }

  Spool& text_;
  bool multi_state_;
  std::map<std::string, SquareNumber> numbers_;
  std::vector<int> levels_ = {0};
};

}  // namespace

void write_rle(OutputFile& file, const Heading& heading, const RunSource& source) {
  constexpr std::size_t line_length = 70;
  Spool text(file);
  text.add(formatted("#CXRLE Pos={},{}{}\n#C {}\nx = {}, y = {}{}\n", heading.corner[0], heading.corner[1],
                     heading.generation ? formatted(" Gen={}", *heading.generation) : "", heading.comment,
                     heading.size[0], heading.size[1],
                     heading.rule.empty() ? "" : ", rule = " + heading.rule));
  std::size_t column = 0;
  const auto put = [&](std::int64_t count, const std::string& letters) {
    if (count == 0) return;
    const std::string item = count > 1 ? std::to_string(count) + letters : letters;
    if (column + item.size() > line_length) {
      text.add("\n");
      column = 0;
    }
    text.add(item);
    column += item.size();
  };
  Run open;
  source([&](const Run& run) {
    const std::int64_t end = run.y == open.y ? open.x + open.length : 0;
    if (run.y == open.y && run.x == end && run.state == open.state) {
      open.length += run.length;
      return;
    }
    put(open.length, state_letters(open.state, heading.multi_state));
    put(run.y - open.y, "$");
    put(run.x - end, state_letters(0, heading.multi_state));
    open = run;
  });
  put(open.length, state_letters(open.state, heading.multi_state));
  put(1, "!");
  text.add("\n" + heading.rule_file);
  text.flush();
}

void write_plaintext(OutputFile& file, const Heading& heading, const RunSource& source) {
  ensure(!heading.multi_state, "plaintext has two states");
  Spool text(file);
  text.add(formatted("!{}\n", heading.comment));
  if (!heading.rule.empty()) text.add(formatted("!Rule: {}\n", heading.rule));
  if (heading.generation) text.add(formatted("!Generation: {}\n", *heading.generation));
  Point next = {};
  const auto go_to = [&](std::int64_t x, std::int64_t y) {
    for (; next[1] < y; next = {0, next[1] + 1}) {
      text.repeat('.', heading.size[0] - next[0]);
      text.add("\n");
    }
    text.repeat('.', x - next[0]);
  };
  source([&](const Run& run) {
    go_to(run.x, run.y);
    text.repeat('O', run.length);
    next[0] = run.x + run.length;
  });
  go_to(0, heading.size[1]);
  text.flush();
}

void write_macrocell(OutputFile& file, const Heading& heading, const TreeSource& source) {
  Spool text(file);
  text.add("[M2] (gcac)\n");
  if (!heading.rule.empty()) text.add(formatted("#R {}\n", heading.rule));
  if (heading.generation) text.add(formatted("#G {}\n", *heading.generation));
  text.add(formatted("#C {}\n", heading.comment));
  MacrocellLines lines(text, heading.multi_state);
  pour(source, {[&](const Tile& tile) { return lines.part_of(tile, tile_level, 0, 0); },
                [&](const Quarters& quarters) { return lines.join(quarters); }});
  text.flush();
}

}  // namespace gcac::patterns
