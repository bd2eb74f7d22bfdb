// The files of Mirek's Cellebration. Each line begins with a keyword, and those of #L hold a kind of RLE.

#include <algorithm>
#include <map>

#include "runtime/patterns/formats.hpp"
#include "runtime/patterns/rle_decoder.hpp"
#include "runtime/support/files.hpp"

namespace gcac::patterns {
namespace {

// The first line of each keyword, by that word in lower case.
using Keywords = std::map<std::string, Lines>;

std::string keyword_of(const Lines& lines) {
  return lower_case(lines.line().substr(0, lines.line().find_first_of(" \t")));
}

std::string_view value_of(const Lines& lines) {
  return trimmed(lines.line().substr(keyword_of(lines).size()));
}

// In "23/3", "345/2/4" or "R5,C0,M1,S34..58,B34..45,NM".
int states_of(std::string_view rule) {
  std::string_view number = std::ranges::count(rule, '/') == 2 ? rule.substr(rule.rfind('/') + 1) : "";
  for (const std::string_view item : words(rule, ", "))
    if (begins_with(item, "c")) number = item.substr(1);
  number.remove_prefix(std::min(number.find_first_of("0123456789"), number.size()));
  return int(std::clamp<std::int64_t>(whole_number(number).value_or(2), 2, max_states));
}

// Gives the number of states.
int read_rule(const Keywords& keywords, Pattern& pattern) {
  if (const auto golly = keywords.find("#golly"); golly != keywords.end()) {
    set_rule(pattern, value_of(golly->second), golly->second);
    return max_states;
  }
  if (const auto game = keywords.find("#game"); game != keywords.end()) {
    const std::string name = lower_case(value_of(game->second));
    if (name != "life" && name != "generations" && name != "larger than life")
      throw input_error(game->second.place(),
                        "MCell's game {} is not supported; Life, Generations and Larger than Life are, and "
                        "so is any rule that a line such as '#GOLLY WireWorld' names",
                        excerpt(value_of(game->second)));
  }
  if (const auto rule = keywords.find("#rule"); rule != keywords.end())
    set_rule(pattern, value_of(rule->second), rule->second);
  return states_of(pattern.rule);
}

std::optional<Topology> board_of(const Keywords& keywords) {
  const auto board = keywords.find("#board");
  if (board == keywords.end()) return std::nullopt;
  const Lines& lines = board->second;
  const auto sides = words(value_of(lines), " xX");
  if (sides.size() != 2) throw input_error(lines.place(), "a board is written '#BOARD 300x200'");
  const auto wrap = keywords.find("#wrap");
  const bool wraps =
      wrap != keywords.end() && wrap->second.number(value_of(wrap->second), "#WRAP", 0, 1) == 1;
  return Topology{{lines.number(sides[0], "the board's width", 1, max_coordinate),
                   lines.number(sides[1], "the board's height", 1, max_coordinate)},
                  wraps ? Surface::Torus : Surface::Plane};
}

}  // namespace

void read_mcell(const Text& text, Pattern& pattern) {
  Keywords keywords;
  for (Lines lines(*text, pattern.name); lines.next();)
    if (lines.line().starts_with('#')) keywords.try_emplace(keyword_of(lines), lines);
  const int states = read_rule(keywords, pattern);
  pattern.visit = [text, name = pattern.name, states](const RunVisitor& visitor) {
    // In a game of few states, MCell saves a live cell's age, which only gives it a colour.
    const RunVisitor without_ages = [&](const Run& run) {
      visitor({run.x, run.y, run.length, run.state < states ? run.state : 1});
    };
    Lines lines(*text, name);
    RleDecoder decoder(lines, RleDecoder::Dialect::MCell, without_ages);
    while (lines.next())
      if (keyword_of(lines) == "#l") decoder.take(value_of(lines));
    decoder.finish();
  };
  measure(pattern);

  const std::optional<Topology> board = board_of(keywords);
  if (!board) return;
  pattern.rule = std::string(without_topology(pattern.rule)) + board->suffix();
  pattern.origin = Point{};
  for (const int axis : {0, 1})
    (*pattern.origin)[axis] = (board->size[axis] + 1 - pattern.live.length(axis)) / 2 - board->size[axis] / 2;
}

}  // namespace gcac::patterns
