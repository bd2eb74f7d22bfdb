#include "compiler/strategy/step_graph.hpp"

#include <algorithm>

namespace gcac::strategy {
namespace {

// The next step follows the last instruction.
RuleId fold_after(const Code& step, std::int32_t from) {
  for (std::int32_t ahead = 1; ahead < step.size(); ++ahead) {
    const Instruction& next = step.instructions[(from + ahead) % step.size()];
    if (next.op == Op::Fold) return next.rule();
    if (next.op == Op::Foreach || next.op == Op::Load) break;
  }
  return {};
}

}  // namespace

std::vector<Sequence> step_graph(const ir::Unit& unit, const passes::Context& context) {
  const Code& step = unit.program.step;
  std::vector<Sequence> sequences;
  bool continues = false;
  // A region with neither a foreach nor a way out of the step is only arithmetic.
  std::vector<bool> has_foreach = {false};
  for (std::int32_t at = 0; at < step.size(); ++at) {
    const Op op = step.instructions[at].op;
    if (op == Op::If || op == Op::Loop || op == Op::Block) has_foreach.push_back(false);
    if (op == Op::Fold || op == Op::Load || op == Op::Stop || op == Op::Exit) continues = false;
    if (op == Op::Foreach) {
      const RuleId rule = step.instructions[at].rule();
      const bool is_first_inside = has_foreach.size() > 1 && !has_foreach.back();
      if (!continues || is_first_inside ||
          context.domain(unit[sequences.back().rules[0]].grid) != context.domain(unit[rule].grid))
        sequences.emplace_back();
      sequences.back().rules.push_back(rule);
      sequences.back().next_fold = fold_after(step, at);
      continues = true;
      std::fill(has_foreach.begin(), has_foreach.end(), true);
    }
    if ((op == Op::Else || op == Op::End) && has_foreach.back()) continues = false;
    if (op == Op::End) has_foreach.pop_back();
  }
  return sequences;
}

}  // namespace gcac::strategy
