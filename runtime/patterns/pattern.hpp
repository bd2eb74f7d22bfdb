#pragma once

// Golly's pattern files: RLE, plaintext, Life 1.05 and 1.06, macrocell and MCell.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/patterns/quadtree.hpp"
#include "runtime/patterns/topology.hpp"

namespace gcac::patterns {

constexpr int max_states = 256;
constexpr std::size_t max_rule_file_bytes = 64'000'000;
constexpr std::string_view standard_input = "-";
// The parameter of a program that is told whether its pattern's generation is odd.
constexpr std::string_view phase_parameter = "pattern_phase";
// In the comment of a pattern that we save with no rule.
constexpr std::string_view unnamed_rule_remark = "Golly has no name for its rule.";

// The cells from `low` up to, and without, `high`.
struct Box {
  Point low = {};
  Point high = {};

  std::int64_t length(int axis) const { return high[axis] - low[axis]; }
  bool empty() const { return length(0) == 0 || length(1) == 0; }
  Box moved(Point by) const { return {{low[0] + by[0], low[1] + by[1]}, {high[0] + by[0], high[1] + by[1]}}; }
  void include(const Box& other);
};

// Live cells of one state, side by side.
struct Run {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t length = 0;
  int state = 1;
};

using RunVisitor = std::function<void(const Run&)>;

struct RuleFile {
  std::string path;  // For messages.
  std::string text;
};

// By the rule's name.
using RuleFileSource = std::function<std::optional<RuleFile>(std::string_view rule)>;

struct Pattern {
  std::string name;                 // The path, for messages.
  std::string rule;                 // As the file gives it, with its grid; empty if it gives none.
  std::string rule_place;           // "name:line"
  bool is_of_unnamed_rule = false;  // Then having no rule does not mean Life.
  Box live;                         // The smallest box around the live cells.
  Box frame;                        // The box that the file declares, grown to hold the live cells.
  int highest_state = 0;
  bool is_odd_generation = false;
  RuleFileSource own_rule_file;  // Those that came with the pattern, in its text or its archive. May be null.
  // Where the file's (0, 0) lies in Golly's plane, if the file or its grid settles that.
  std::optional<Point> origin;
  // Visits the live cells, from the top row down. It decodes them anew, so a pattern takes no more memory
  // than its file does, however many cells it has.
  std::function<void(const RunVisitor&)> visit;
  std::optional<TreeSource> tree;  // The same cells, if the file has them so. Its corner is at (0, 0).

  Topology topology() const { return topology_of(rule, rule_place); }
};

// The pattern keeps its own grid, unless `rule` names one.
void replace_rule(Pattern& pattern, std::string_view rule, const std::string& place);

// Whether a text that might also be a program, a rule file or a table is a pattern.
bool is_pattern_text(std::string_view text);
// By the extension, which may be followed by .gz, but a .txt by its content. ARCHIVE.zip:MEMBER and standard
// input are patterns too.
bool is_pattern_file(const std::string& path);

// The format is told from the content. `member` chooses one of the patterns of a zip archive.
Pattern parse_pattern(std::string bytes, const std::string& name, const std::string& member = "");
Pattern read_pattern(const std::string& path);

}  // namespace gcac::patterns
