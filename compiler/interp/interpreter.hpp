#pragma once

#include <memory>

#include "compiler/ir/unit.hpp"
#include "runtime/core/engine.hpp"

namespace gcac::interp {

// The reference back end: it runs the IR as the front end made it, a cell at a time. With `checks`, it
// reports clamped indices, zero divisors, and stores that wrap or are not finite, once for each place.
// The unit must outlive the engine.
std::unique_ptr<Engine> make_interpreter(const ir::Unit& unit, const State& state, bool checks = false);

}  // namespace gcac::interp
