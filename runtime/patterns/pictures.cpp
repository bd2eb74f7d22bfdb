// The formats that draw a cell as a character: plaintext and Life 1.05. Life 1.06, a list of cells, shares
// its header with the latter.

#include <algorithm>
#include <vector>

#include "runtime/patterns/formats.hpp"

namespace gcac::patterns {
namespace {

void visit_picture_row(std::string_view row, Point start, const Lines& lines, const RunVisitor& visitor) {
  constexpr std::string_view live = "O*oX";
  for (std::size_t x = row.find_first_not_of(". "); x != row.npos; x = row.find_first_not_of(". ", x)) {
    const std::size_t end = std::min(row.find_first_not_of(live, x), row.size());
    if (end == x)
      throw input_error(lines.place(), "{} is not a cell; write . for a dead one and O or * for a live one",
                        excerpt(row.substr(x, 1)));
    visitor({start[0] + std::int64_t(x), start[1], std::int64_t(end - x)});
    x = end;
  }
}

Point coordinates(std::string_view text, const Lines& lines) {
  const auto parts = words(text, " \t,;");
  if (parts.size() != 2) throw input_error(lines.place(), "expected two coordinates, not {}", excerpt(text));
  return {lines.number(parts[0], "x", -max_coordinate, max_coordinate),
          lines.number(parts[1], "y", -max_coordinate, max_coordinate)};
}

// Whether the line is `#` and this letter alone, or before a blank.
bool is_directive(std::string_view line, std::string_view directive) {
  return begins_with(line, directive) && (line.size() == 2 || line[2] == ' ' || line[2] == '\t');
}

}  // namespace

void read_plaintext(const Text& text, Pattern& pattern) {
  const auto each_row = [text, name = pattern.name](const auto& take) {
    std::int64_t y = 0;
    for (Lines lines(*text, name); lines.next();) {
      const std::string_view line = lines.line();
      if (line.starts_with('!') || line.starts_with('#') || (line.empty() && y == 0)) continue;
      // A blank may stand for a dead cell, so the indentation counts.
      const std::string_view whole = lines.indented_line();
      if (!line.empty()) take(whole.substr(0, line.data() + line.size() - whole.data()), y, lines);
      ++y;
    }
  };
  each_row([&](std::string_view row, std::int64_t y, const Lines&) {
    pattern.frame.include({{0, y}, {std::int64_t(row.size()), y + 1}});
  });
  for (Lines lines(*text, pattern.name); lines.next();) {
    constexpr std::string_view label = "!rule:";
    if (begins_with(lines.line(), label)) set_rule(pattern, lines.line().substr(label.size()), lines);
    if (begins_with(lines.line(), "!generation:")) pattern.is_odd_generation = is_odd(lines.line());
  }
  pattern.visit = [each_row](const RunVisitor& visitor) {
    each_row([&](std::string_view row, std::int64_t y, const Lines& lines) {
      visit_picture_row(row, {0, y}, lines, visitor);
    });
  };
  measure(pattern);
}

void read_life(const Text& text, Pattern& pattern) {
  Lines lines(*text, pattern.name);
  for (Lines ahead = lines; ahead.next();) {
    if (!begins_with(ahead.line(), "#life 1.0")) continue;
    lines = ahead;
    break;
  }
  std::vector<Run> runs;
  Point cursor = {};
  while (lines.next()) {
    const std::string_view line = lines.line();
    if (is_directive(line, "#p")) {
      cursor = line.size() == 2 ? Point{} : coordinates(line.substr(2), lines);
    } else if (is_directive(line, "#r")) {
      set_rule(pattern, line.substr(2), lines);
    } else if (line.empty() || line[0] == '#') {
      continue;
    } else if (is_digit(line[0]) || line[0] == '-' || line[0] == '+') {
      const Point cell = coordinates(line, lines);
      runs.push_back({cell[0], cell[1], 1});
    } else {
      visit_picture_row(line, cursor, lines, [&](const Run& run) { runs.push_back(run); });
      ++cursor[1];
    }
  }
  std::ranges::sort(runs, {}, &Run::y);
  pattern.origin = Point{};
  pattern.visit = [sorted =
                       std::make_shared<const std::vector<Run>>(std::move(runs))](const RunVisitor& visitor) {
    for (const Run& run : *sorted) visitor(run);
  };
  measure(pattern);
}

}  // namespace gcac::patterns
