#include "compiler/ir/builder.hpp"
#include "compiler/ir/unit.hpp"
#include "runtime/support/error.hpp"

namespace gcac::ir {

void verify(const Program& program, const Code& code) {
  struct Region {
    Op op;
    std::size_t first_visible;
  };
  std::vector<Region> regions;
  std::vector<Value> visible;
  std::vector<bool> is_visible(code.size());
  int exitable = 0;
  for (Value at{0}; at.index < code.size(); ++at.index) {
    const Instruction& instruction = code[at];
    const Op op = instruction.op;
    ensure(type_of(program, code, instruction) == instruction.type,
           "an instruction has its operation's type");
    for (const Value operand : instruction.operands)
      if (!is_visible[operand.index])
        throw std::logic_error(
            formatted("{} from line {} uses a value out of its scope", name_of(op), instruction.line));
    if (op == Op::Else || op == Op::End) {
      ensure(!regions.empty() && (op == Op::End || regions.back().op == Op::If), "regions nest");
      for (; visible.size() > regions.back().first_visible; visible.pop_back())
        is_visible[visible.back().index] = false;
      exitable -= regions.back().op == Op::Loop || regions.back().op == Op::Block;
      regions.pop_back();
    }
    if (op == Op::Else || opens_region(op)) regions.push_back({op, visible.size()});
    exitable += op == Op::Loop || op == Op::Block;
    ensure(op != Op::Exit || exitable > 0, "an exit has a loop or a block to leave");
    visible.push_back(at);
    is_visible[at.index] = true;
  }
  ensure(regions.empty(), "every region ends");
  for (const Value result : code.results) ensure(is_visible.at(result.index), "results are in scope");
}

void verify(const Unit& unit) {
  for (const Code* code : all_codes(unit)) verify(unit.program, *code);
}

}  // namespace gcac::ir
