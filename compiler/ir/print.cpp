#include <algorithm>

#include "compiler/ir/unit.hpp"
#include "runtime/support/format.hpp"

namespace gcac::ir {
namespace {

std::string target_text(const Program& program, const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Get:
    case Op::Set:
    case Op::Length:
    case Op::Given: return " " + program[instruction.variable()].name;
    case Op::Loaded:
    case Op::Load:
    case Op::LoadNear:
    case Op::Store:
    case Op::LinkWrite: {
      const Field& field = program[instruction.field()];
      return formatted(" {}.{}", program[field.grid].name, field.name);
    }
    case Op::Bound: return " " + program[instruction.grid()].name;
    case Op::Foreach:
    case Op::Fold: return formatted(" rule{}", instruction.target);
    case Op::Call:
    case Op::Collect:
    case Op::Print:
    case Op::Trace:
    case Op::Require: return formatted(" {}", instruction.target);
    default: return "";
  }
}

std::string operands_text(const Code& code, const std::vector<Value>& values) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const Value value : values)
    texts.push_back(code[value].op == Op::Constant ? value_text(code[value].type, code[value].immediate)
                                                   : formatted("%{}", value.index));
  return joined(texts, ", ");
}

}  // namespace

std::string to_text(const Program& program, const Code& code) {
  std::string text;
  int depth = 1;
  for (std::int32_t at = 0; at < code.size(); ++at) {
    const Instruction& instruction = code.instructions[at];
    const Op op = instruction.op;
    if (op == Op::Constant) continue;
    depth -= op == Op::Else || op == Op::End;
    text.append(2 * depth, ' ');
    if (instruction.type != Type::Void)
      text += formatted("%{}: {} = ", at, ScalarType::of(instruction.type).name());
    text += name_of(op) + target_text(program, instruction);
    if (instruction.immediate != 0 || op == Op::Coordinate || op == Op::Bound)
      text += formatted(" #{}", instruction.immediate);
    if (!instruction.operands.empty()) text += formatted(" ({})", operands_text(code, instruction.operands));
    if (!instruction.name.empty()) text += "  // " + instruction.name;
    text += '\n';
    depth += op == Op::Else || opens_region(op);
  }
  if (!code.results.empty()) text += formatted("  results ({})\n", operands_text(code, code.results));
  return text;
}

std::string to_text(const Unit& unit) {
  const Program& program = unit.program;
  std::vector<std::string> observed(program.observations.size());
  std::ranges::transform(program.observations, observed.begin(), &Observable::name);
  std::string text =
      formatted("program {}\n\nsetup:\n{}\ninit:\n{}\nstep:\n{}\nobserve {}:\n{}", program.name,
                to_text(program, program.setup), to_text(program, program.init),
                to_text(program, program.step), joined(observed, ", "), to_text(program, program.observe));
  if (!program.audit.results.empty()) text += "\naudit:\n" + to_text(program, program.audit);
  for (const View& view : program.views)
    if (view.prepare.size() > 0)
      text += formatted("\nbefore the view {}:\n{}", view.name, to_text(program, view.prepare));
  for (std::size_t n = 0; n < program.traces.size(); ++n)
    text += formatted("\ntrace {}:\n{}", n, to_text(program, program.traces[n].code));
  constexpr const char* kinds[] = {"foreach", "sum over", "min over",    "max over",
                                   "any in",  "all in",   "histogram of"};
  for (std::size_t n = 0; n < unit.rules.size(); ++n) {
    const Rule& rule = unit.rules[n];
    text += formatted("\nrule{}, {} {}, {}:\n{}", n, kinds[int(rule.kind)], program[rule.grid].name,
                      program.line_text(rule.line), to_text(program, rule.body));
  }
  return text;
}

}  // namespace gcac::ir
