#include "runtime/patterns/formats.hpp"
#include "runtime/support/files.hpp"

namespace gcac::patterns {
namespace {

// States 1 to 24 are A to X; each further 24 put one of p to y before that letter.
constexpr int letters = 24;

class RleDecoder {
 public:
  RleDecoder(Lines lines, const RunVisitor& visitor) : lines_(lines), visitor_(visitor) {}

  void decode() {
    while (lines_.next()) {
      if (lines_.line().starts_with('#')) continue;
      for (const char letter : lines_.line()) {
        take(letter);
        if (letter == '!') return;
      }
    }
    take('!');
  }

 private:
  void take(char letter) {
    if (letter == ' ' || letter == '\t') return;
    const bool is_state = letter >= 'A' && letter <= 'X';
    // Old two-state files mark some live cells with x, y or z.
    if (prefix_ != 0 && !is_state) cells(1);
    if (is_state) {
      cells(prefix_ * letters + letter - 'A' + 1);
    } else if (is_digit(letter)) {
      count_ = count_.value_or(0) * 10 + letter - '0';
      if (*count_ > max_coordinate / 10) throw input_error(lines_.place(), "a run count is too large");
    } else if (letter == 'b' || letter == '.') {
      cells(0);
    } else if (letter == 'o' || letter == 'z') {
      cells(1);
    } else if (letter >= 'p' && letter <= 'y') {
      prefix_ = letter - 'p' + 1;
    } else if (letter == '$') {
      x_ = 0;
      advance(y_);
    } else if (letter != '!') {
      throw input_error(lines_.place(), "{} is not a cell in RLE, which has b, o, $ and !, or . and A to X",
                        excerpt({&letter, 1}));
    } else if (count_) {
      throw input_error(lines_.place(), "the pattern ends after the count {}; is the file cut short?",
                        *count_);
    }
  }

  void cells(int state) {
    if (state >= max_states)
      throw input_error(lines_.place(), "state {} is beyond the last, 255 (yO)", state);
    const std::int64_t start = x_;
    advance(x_);
    prefix_ = 0;
    if (state != 0) visitor_({start, y_, x_ - start, state});
  }

  void advance(std::int64_t& coordinate) {
    if (count_ == 0) throw input_error(lines_.place(), "a run count is 0");
    coordinate += count_.value_or(1);
    count_.reset();
    if (coordinate > max_coordinate) throw input_error(lines_.place(), "the pattern is too large");
  }

  Lines lines_;
  const RunVisitor& visitor_;
  std::int64_t x_ = 0;
  std::int64_t y_ = 0;
  std::optional<std::int64_t> count_;
  int prefix_ = 0;
};

void read_rle_header(const Lines& lines, Pattern& pattern) {
  const std::string_view line = lines.line();
  const std::string lowered = lower_case(line);
  const std::size_t rule = lowered.find("rule");
  const auto sizes = words(std::string_view(lowered).substr(0, rule), " \t=,;");
  if (sizes.size() != 4 || sizes[2] != "y" || line.find_first_of("$!") != line.npos)
    throw input_error(lines.place(),
                      "the header must read 'x = WIDTH, y = HEIGHT, rule = RULE', on a line of its own");
  pattern.frame.high = {lines.number(sizes[1], "x", 0, max_coordinate),
                        lines.number(sizes[3], "y", 0, max_coordinate)};
  if (rule == line.npos) return;
  std::string_view value = trimmed(line.substr(rule + 4));
  if (value.starts_with('=')) value.remove_prefix(1);
  if (value.ends_with(',')) value.remove_suffix(1);
  set_rule(pattern, value, lines);
}

void read_rle_comment(const Lines& lines, Pattern& pattern) {
  const std::string_view line = lines.line();
  if (line.starts_with("#r ")) set_rule(pattern, line.substr(3), lines);
  if (!begins_with(line, "#cxrle")) return;
  const auto parts = words(line, " \t=,");
  for (std::size_t i = 1; i + 2 < parts.size(); ++i) {
    if (lower_case(parts[i]) != "pos") continue;
    // Golly's plane has no bound, and a position so far out cannot matter to a grid.
    const auto x = whole_number(parts[i + 1]);
    const auto y = whole_number(parts[i + 2]);
    const auto near = [](auto value) { return value && *value > -max_coordinate && *value < max_coordinate; };
    if (near(x) && near(y)) pattern.origin = Point{*x, *y};
  }
}

}  // namespace

bool is_rle_header(std::string_view line) {
  return begins_with(line, "x") && trimmed(line.substr(1)).starts_with('=');
}

void read_rle(const Text& text, Pattern& pattern) {
  // The lines refer to the name, so it must last as long as the text does.
  const auto name = std::make_shared<const std::string>(pattern.name);
  Lines body(*text, *name);
  for (Lines lines = body; lines.next();) {
    read_rle_comment(lines, pattern);
    if (!is_rle_header(lines.line())) continue;
    read_rle_header(lines, pattern);
    body = lines;
    break;
  }
  pattern.visit = [text, name, body](const RunVisitor& visitor) { RleDecoder(body, visitor).decode(); };
  measure(pattern);
}

}  // namespace gcac::patterns
