#include <algorithm>

#include "compiler/ir/influence.hpp"
#include "compiler/strategy/schedule.hpp"

namespace gcac::strategy {
namespace {

bool reaches_any(const ir::Influence& influence, const Code& code, const std::vector<Value>& values) {
  return std::ranges::any_of(values, [&](Value value) { return influence.reaches(code, value); });
}

// Whether the results decide nothing in the code but the values of variables, and when to stop.
bool is_contained(const ir::Unit& unit, const ir::Influence& results, const Code& code) {
  for (Value at{0}; at.index < code.size(); ++at.index) {
    const Op op = code[at].op;
    const bool runs_rule = op == Op::Foreach || op == Op::Fold;
    if (!runs_rule && op != Op::Load && op != Op::Loop && op != Op::Exit) continue;
    if (results.steers(code, at) || reaches_any(results, code, code[at].operands)) return false;
    if (!runs_rule) continue;
    const Code& body = unit[code[at].rule()].body;
    for (Value inner{0}; inner.index < body.size(); ++inner.index)
      if (results.reaches(body, inner)) return false;
  }
  return true;
}

}  // namespace

std::optional<Code> step_ahead(const ir::Unit& unit) {
  const Program& program = unit.program;
  if (needs_host(program.step) || needs_host(program.observe)) return std::nullopt;
  // Of folds, and of reads of single cells.
  ir::Influence results(unit, [&](const Code& code, const Instruction& instruction) {
    const bool is_control = &code == &program.step || &code == &program.observe;
    return is_control && (instruction.op == Op::Fold || instruction.op == Op::Load);
  });
  while (results.follow(program.step) || results.follow(program.observe)) continue;
  if (!is_contained(unit, results, program.step) || !is_contained(unit, results, program.observe))
    return std::nullopt;
  Code ahead = program.step;
  for (Value at{0}; at.index < ahead.size(); ++at.index)
    if (ahead[at].op == Op::Stop && results.steers(program.step, at))
      ahead.instructions[at.index] = {Op::Constant, Type::Bool};
  return ahead;
}

}  // namespace gcac::strategy
