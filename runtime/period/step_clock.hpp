#pragma once

#include "runtime/core/program.hpp"

namespace gcac::run {

// What a step depends on besides the cells and the variables. Equal states have equal futures only where the
// clock reads the same.
struct StepClock {
  std::int64_t cycle = 1;      // It sees the generation only modulo this,
  std::int64_t time_line = 0;  // unless there is a line where it sees more.
  std::int64_t draw_line = 0;  // Where it draws a random number, if it does.
};

// A module has no rules but as kernels, so the compiler leaves this among the program's constants.
void store_clock(Program& program, const StepClock& clock);
StepClock clock_of(const Program& program);

}  // namespace gcac::run
