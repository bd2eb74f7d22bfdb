#pragma once

// Wishes that overrule the compiler's estimates. Each rule comes as near to them as it can, and none changes
// a bit of any result.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gcac {

struct Tuning {
  using Knob = std::optional<int> Tuning::*;

  std::optional<int> steps;        // Of a pass. With 0, arrays are not streamed; else wherever they can be.
  std::optional<int> rows, warps;  // Of a tile in three dimensions.
  std::optional<int> unroll;       // Positions in a turn of a strip's loop.
  std::optional<int> forms;        // 1 if the border's form of the step serves all strips, else 2.
  std::optional<int> cells;        // That a thread of the general strategy takes.
  std::optional<int> strips;       // Their length, in percent.
  std::optional<int> bandwidth;    // For the estimates, in percent of what an H100 has for its arithmetic.

  bool operator==(const Tuning&) const = default;
};

struct KnobValues {
  std::string_view name;
  Tuning::Knob knob;
  std::vector<int> tried;  // By the autotuner.
  int lowest, highest;     // That a user may give.
};
// In the order that the autotuner tries them.
std::span<const KnobValues> knobs();

// "steps=4,unroll=2", or "model" for no wish.
std::string tuning_text(const Tuning& tuning);
// A std::invalid_argument says what was expected.
Tuning parse_tuning(const std::string& text);

}  // namespace gcac
