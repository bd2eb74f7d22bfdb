#pragma once

// What a rule does far from any live cell, whatever the position and the draws. It follows the rule's code
// with values that are known or not, so it may fail to prove what is true.

#include <optional>

#include "runtime/core/machine.hpp"

namespace gcac::plane {

struct Rest {
  const Instruction* change = nullptr;  // The first write that may give a field another value.
  std::optional<Bits> written;          // That value, if it is known.
  std::optional<Bits> term;             // Of a fold.
};

Rest rest_of(const Program& program, const Code& rule, const State& state);

// Whether it writes at all, in any surroundings.
bool may_write(const Program& program, const Code& rule, const State& state);

}  // namespace gcac::plane
