#pragma once

// What a program's text says of how to play it. That is all in comments, which are no part of a checkpoint's
// digest.

#include <map>

#include "compiler/ir/unit.hpp"
#include "runtime/render/picture_options.hpp"

namespace gcac::viewer {

struct Control {
  enum class Effect : std::uint8_t {
    Live,
    AtStart,  // Only `init` and first values depend on it.
    Resizes,
  };

  std::string label;
  std::optional<run::Interval> range;
  Effect effect = Effect::AtStart;
};

// Of each scalar parameter, by name. Its comment is its label, and may end in a range: `// Of U. [0, 0.1]`.
std::map<std::string, Control> controls_of(const ir::Unit& unit);

// For a parameter that states no range: round numbers about its first value, within its type.
run::Interval guessed_range(const ScalarType& type, Bits value);

// From a line `// play: 50 steps a frame` of the opening comment.
std::optional<double> stated_speed(const Program& program);
// That comment without such lines, which are not for people.
std::string plain_summary(std::string_view summary);

}  // namespace gcac::viewer
