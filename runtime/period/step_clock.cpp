#include "runtime/period/step_clock.hpp"

#include <algorithm>

#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

// No program can declare it.
constexpr const char* constant_name = "step.clock";

}  // namespace

void store_clock(Program& program, const StepClock& clock) {
  if (std::ranges::count(program.variables, constant_name, &Variable::name) == 0)
    program.variables.push_back({constant_name, Variable::Kind::Constant, ScalarType::of(Type::Int), {3}});
  std::ranges::find(program.variables, constant_name, &Variable::name)->values = {
      clock.cycle, clock.time_line, clock.draw_line};
}

StepClock clock_of(const Program& program) {
  const auto found = std::ranges::find(program.variables, constant_name, &Variable::name);
  ensure(found != program.variables.end(), "a program that is ready to run has its clock");
  return {found->values[0], found->values[1], found->values[2]};
}

}  // namespace gcac::run
