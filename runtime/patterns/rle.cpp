#include "runtime/patterns/formats.hpp"
#include "runtime/patterns/rle_decoder.hpp"
#include "runtime/support/files.hpp"

namespace gcac::patterns {
namespace {

bool opens_rule_file(std::string_view line) { return begins_with(line, "@rule"); }

// Hands over the cells of each line, or a whole comment. They end at a ! or at an embedded rule file.
void for_each_body_line(Lines& lines, const std::function<void(std::string_view)>& take) {
  while (lines.next() && !opens_rule_file(lines.line())) {
    const std::string_view line = lines.line();
    const std::size_t end = line.starts_with('#') ? line.npos : line.find('!');
    take(line.substr(0, end));
    if (end != line.npos) return;
  }
}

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

void read_rule_comment(const Lines& lines, Pattern& pattern) {
  if (lines.line().starts_with("#r ")) set_rule(pattern, lines.line().substr(3), lines);
}

void read_rle_comment(const Lines& lines, Pattern& pattern) {
  const std::string_view line = lines.line();
  read_rule_comment(lines, pattern);
  if (!begins_with(line, "#cxrle")) return;
  const auto parts = words(line, " \t=,");
  for (std::size_t i = 1; i + 1 < parts.size(); ++i) {
    if (lower_case(parts[i]) == "gen") pattern.is_odd_generation = is_odd(parts[i + 1]);
    if (lower_case(parts[i]) != "pos" || i + 2 == parts.size()) continue;
    // Golly's plane has no bound, and a position so far out cannot matter to a grid.
    const auto x = whole_number(parts[i + 1]);
    const auto y = whole_number(parts[i + 2]);
    const auto near = [](auto value) { return value && *value > -max_coordinate && *value < max_coordinate; };
    if (near(x) && near(y)) pattern.origin = Point{*x, *y};
  }
}

// One below the cells is part of a closing comment.
std::optional<Lines> find_header(Lines lines) {
  while (lines.next() && !is_plainly_rle(lines.line()))
    if (is_rle_header(lines.line())) return lines;
  return std::nullopt;
}

// Golly centres the box that the header declares. Where that is empty or too large, it takes the grid's
// corner. Where it learns of the grid only later, it starts at the centre.
void place_in_own_grid(Pattern& pattern, bool header_has_rule) {
  const Topology grid = pattern.topology();
  if (pattern.origin || !grid.bounded()) return;
  Point box = header_has_rule ? pattern.frame.high : Point{};
  for (const int axis : {0, 1})
    if (header_has_rule && (box[axis] == 0 || (grid.size[axis] > 0 && box[axis] > grid.size[axis])))
      box = grid.size;
  // On a plain torus one place is as good as another, so a wrong header does no harm there.
  const auto overhangs = [&](int axis) {
    return grid.size[axis] > 0 &&
           pattern.live.high[axis] - box[axis] / 2 > grid.size[axis] - grid.size[axis] / 2;
  };
  if (grid.wraps() && !grid.has_seams() && (overhangs(0) || overhangs(1))) return;
  pattern.origin = Point{-(box[0] / 2), -(box[1] / 2)};
}

// It belongs below the cells. One above them ends at the header, whose offset is `header`.
RuleFileSource embedded_rule_file(const Text& text, const std::string& path, std::size_t header) {
  return [text, path, header](std::string_view rule) -> std::optional<RuleFile> {
    // The lines above it are kept, but empty, so that a fault is reported at its own.
    std::string above;
    for (Lines lines(*text, path); lines.next(); above += '\n') {
      if (!opens_rule_file(lines.line())) continue;
      const auto parts = words(lines.line());
      if (parts.size() < 2 || lower_case(parts[1]) != lower_case(rule)) break;
      const std::size_t start = lines.line().data() - text->data();
      const std::string_view rest =
          std::string_view(*text).substr(start, start < header ? header - start : text->npos);
      if (rest.size() > max_rule_file_bytes)
        throw input_error(lines.place(), "the rule is larger than the limit of {}",
                          byte_count(max_rule_file_bytes));
      return RuleFile{path, above.append(rest)};
    }
    return std::nullopt;
  };
}

}  // namespace

bool is_rle_header(std::string_view line) {
  return begins_with(line, "x") && trimmed(line.substr(1)).starts_with('=');
}

bool is_plainly_rle(std::string_view line) {
  const std::string_view cells = line.substr(0, line.find('!'));
  const auto has = [&](std::string_view letters) { return cells.find_first_of(letters) != cells.npos; };
  const auto has_only = [&](std::string_view letters) {
    return cells.find_first_not_of(letters) == cells.npos;
  };
  if (has_only("0123456789bo$")) return has("o") && (has("$") || line.ends_with('!'));
  return has_only("0123456789.$ABCDEFGHIJKLMNOPQRSTUVWXpqrstuvwxy") && has("$") &&
         has("ABCDEFGHIJKLMNOPQRSTUVWX") && (has(".") || line.ends_with('!'));
}

void read_rle(const Text& text, Pattern& pattern) {
  // The lines refer to the name, so it must last as long as the text does.
  const auto name = std::make_shared<const std::string>(pattern.name);
  const Lines start(*text, *name);
  const std::optional<Lines> header = find_header(start);
  Lines lines = start;
  if (header) {
    while (lines.next() && !is_rle_header(lines.line())) read_rle_comment(lines, pattern);
    read_rle_header(lines, pattern);
  }
  const Lines body = lines;
  const bool header_has_rule = !pattern.rule.empty();
  if (!header_has_rule)
    for_each_body_line(
        lines, [&](std::string_view) { (header ? read_rule_comment : read_rle_comment)(lines, pattern); });

  pattern.visit = [text, name, body](const RunVisitor& visitor) {
    Lines cursor = body;
    RleDecoder decoder(cursor, RleDecoder::Dialect::Golly, visitor);
    for_each_body_line(cursor, [&](std::string_view line) {
      if (!line.starts_with('#')) decoder.take(line);
    });
    decoder.finish();
  };
  measure(pattern);
  place_in_own_grid(pattern, header_has_rule);
  pattern.own_rule_file =
      embedded_rule_file(text, pattern.name, header ? header->line().data() - text->data() : 0);
}

}  // namespace gcac::patterns
