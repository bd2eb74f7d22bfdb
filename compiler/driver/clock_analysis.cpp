#include "compiler/driver/clock_analysis.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "runtime/period/step_clock.hpp"

namespace gcac {
namespace {

constexpr std::int64_t longest_cycle = 1 << 30;

// Follows the generation through sums, products and local variables, to the remainders that are taken of it.
class ClockFinder {
 public:
  explicit ClockFinder(const ir::Unit& unit) : unit_(unit) {}

  run::StepClock find() {
    for (std::size_t known = SIZE_MAX; known != timed_variables_.size();) {
      known = timed_variables_.size();
      follow(unit_.program.step);
    }
    return clock_;
  }

 private:
  void follow(const Code& code) {
    std::vector<bool> is_timed(code.size());
    const auto has_time = [&](Value value) { return bool(is_timed[value.index]); };
    for (Value at{0}; at.index < code.size(); ++at.index) {
      const Instruction& one = code[at];
      if (one.op == Op::Foreach || one.op == Op::Fold) follow(unit_[one.rule()].body);
      if (one.op >= Op::DrawChance && one.op <= Op::DrawWords) blame(clock_.draw_line, one);
      is_timed[at.index] =
          one.op == Op::Generation || (one.op == Op::Get && timed_variables_.contains(one.variable()));
      // Each draw's stream comes from the generation.
      if (one.op == Op::Substream || std::ranges::none_of(one.operands, has_time)) continue;
      if (one.op == Op::Add || one.op == Op::Subtract || one.op == Op::Multiply || one.op == Op::Negate)
        is_timed[at.index] = true;
      else if (one.op == Op::Set && !has_time(one.operands[0]) &&
               unit_.program[one.variable()].kind != Variable::Kind::Central)
        timed_variables_.insert(one.variable());
      else if (const std::int64_t modulus = modulus_of(code, one);
               modulus > 0 && std::lcm(clock_.cycle, modulus) <= longest_cycle)
        clock_.cycle = std::lcm(clock_.cycle, modulus);
      else
        blame(clock_.time_line, one);
    }
    for (const Value result : code.results)
      if (has_time(result)) blame(clock_.time_line, code[result]);
  }

  // Or 0, if the instruction takes no remainder by a constant.
  static std::int64_t modulus_of(const Code& code, const Instruction& one) {
    if ((one.op != Op::Modulo && one.op != Op::And) || code[one.operands[1]].op != Op::Constant) return 0;
    const std::int64_t constant = code[one.operands[1]].immediate;
    if (constant < 0 || constant >= longest_cycle) return 0;
    return one.op == Op::Modulo ? constant : std::int64_t(std::bit_ceil(std::uint64_t(constant + 1)));
  }

  static void blame(std::int64_t& line, const Instruction& one) {
    if (line == 0) line = std::max(one.line, 1);
  }

  const ir::Unit& unit_;
  run::StepClock clock_;
  std::set<VariableId> timed_variables_;
};

}  // namespace

ir::Unit with_clock(ir::Unit unit) {
  run::store_clock(unit.program, ClockFinder(unit).find());
  return unit;
}

}  // namespace gcac
