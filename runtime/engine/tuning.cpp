#include "runtime/engine/tuning.hpp"

#include <algorithm>
#include <stdexcept>

#include "runtime/support/files.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/words.hpp"

namespace gcac {

std::span<const KnobValues> knobs() {
  static const KnobValues all[] = {{"steps", &Tuning::steps, {4, 2, 6, 3, 8, 1, 12, 0}, 0, 12},
                                   {"rows", &Tuning::rows, {2, 4, 3, 1, 6, 8, 12}, 1, 12},
                                   {"warps", &Tuning::warps, {16, 12, 8}, 1, 16},
                                   {"cells", &Tuning::cells, {4, 1, 8, 2, 16}, 1, 16},
                                   {"unroll", &Tuning::unroll, {2, 1, 3, 4}, 1, 4},
                                   {"forms", &Tuning::forms, {1, 2}, 1, 2},
                                   {"strips", &Tuning::strips, {50, 200, 25, 400, 100}, 10, 1000},
                                   {"bandwidth", &Tuning::bandwidth, {}, 1, 10000}};
  return all;
}

std::string tuning_text(const Tuning& tuning) {
  std::vector<std::string> wishes;
  for (const KnobValues& one : knobs())
    if (const std::optional<int> value = tuning.*one.knob)
      wishes.push_back(formatted("{}={}", one.name, *value));
  return wishes.empty() ? "model" : joined(wishes, ",");
}

Tuning parse_tuning(const std::string& text) {
  Tuning tuning;
  if (lower_case(text) == "model") return tuning;
  for (const std::string& wish : split(replaced(lower_case(text), " ", ""), ',')) {
    const std::vector<std::string> sides = split(wish, '=');
    const auto found = std::ranges::find(knobs(), sides[0], &KnobValues::name);
    if (sides.size() != 2 || found == knobs().end()) {
      std::vector<std::string_view> names;
      for (const KnobValues& one : knobs()) names.push_back(one.name);
      throw std::invalid_argument(
          formatted("auto, model, or a list like steps=4,unroll=2 of {}", joined(names, ", ")));
    }
    const std::int64_t value = parse_integer(sides[1]).value_or(-1);
    if (value < found->lowest || value > found->highest || tuning.*found->knob)
      throw std::invalid_argument(
          formatted("one value of {}, from {} to {}", found->name, found->lowest, found->highest));
    tuning.*found->knob = int(value);
  }
  return tuning;
}

}  // namespace gcac
