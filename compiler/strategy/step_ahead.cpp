#include <algorithm>

#include "compiler/strategy/choice.hpp"

namespace gcac::strategy {
namespace {

// Follows the results of folds, and of reads of single cells, through control code, to a fixed point over its
// variables.
class Influence {
 public:
  explicit Influence(const ir::Unit& unit) : unit_(unit), variables_(unit.program.variables.size()) {}

  // Whether they decide nothing but the values of variables and when to stop. Marks those stops.
  bool is_contained(const Code& code, std::vector<bool>& stops) {
    std::vector<bool> values(code.size());
    std::vector<std::int32_t> regions;
    for (std::int32_t at = 0; at < code.size(); ++at) {
      const Instruction& instruction = code.instructions[at];
      const bool is_steered = std::ranges::any_of(regions, [&](std::int32_t start) { return values[start]; });
      values[at] =
          std::ranges::any_of(instruction.operands, [&](Value operand) { return values[operand.index]; });
      switch (instruction.op) {
        case Op::Load:
          if (values[at] || is_steered) return false;
          values[at] = true;
          break;
        case Op::Loop:
          if (values[at] || is_steered) return false;
          [[fallthrough]];
        case Op::If:
        case Op::Block: regions.push_back(at); break;
        case Op::End: regions.pop_back(); break;
        case Op::Exit:
          if (is_steered) return false;
          break;
        case Op::Get: values[at] = values[at] || variables_[instruction.target]; break;
        case Op::Set:
          variables_[instruction.target] = variables_[instruction.target] || values[at] || is_steered;
          break;
        case Op::Stop: stops[at] = is_steered; break;
        case Op::Foreach:
        case Op::Fold:
          if (is_steered || reads_influenced(unit_[instruction.rule()].body)) return false;
          values[at] = true;
          break;
        default: break;
      }
    }
    return true;
  }

  const std::vector<bool>& variables() const { return variables_; }

 private:
  bool reads_influenced(const Code& body) const {
    return std::ranges::any_of(body.instructions, [&](const Instruction& get) {
      return get.op == Op::Get && variables_[get.target];
    });
  }

  const ir::Unit& unit_;
  std::vector<bool> variables_;
};

}  // namespace

std::optional<Code> step_ahead(const ir::Unit& unit) {
  const Program& program = unit.program;
  Influence influence(unit);
  std::vector<bool> stops(program.step.size()), unused(program.observe.size()), before;
  do {
    before = influence.variables();
    if (!influence.is_contained(program.step, stops) || !influence.is_contained(program.observe, unused))
      return std::nullopt;
  } while (before != influence.variables());
  Code ahead = program.step;
  for (std::int32_t at = 0; at < ahead.size(); ++at)
    if (stops[at]) ahead.instructions[at] = {Op::Constant, Type::Bool};
  return ahead;
}

}  // namespace gcac::strategy
