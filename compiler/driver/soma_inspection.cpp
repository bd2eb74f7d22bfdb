#include "compiler/driver/soma_inspection.hpp"

#include <algorithm>
#include <set>

#include "compiler/interp/imported_functions.hpp"
#include "runtime/support/caller.hpp"

namespace gcac {
namespace {

class Inspector final : public Environment {
 public:
  Inspector(const sema::LoneFunction& cost, const State& state)
      : program_(cost.unit.program), argument_(cost.argument), state_(state), imports_(cost.unit) {}

  Bits perform(const Instruction& instruction, std::span<const Bits> operands) override {
    if (instruction.op == Op::Require)
      throw unmet(program_, state_, program_.requirements[instruction.target], ", at " + point_text());
    ensure(instruction.op == Op::Call, "a cost reaches beyond its state only to check or to call");
    return imports_.call(instruction.target, operands);
  }

  void notice(const Instruction& instruction, Bits operand) override {
    if (instruction.op == Op::ClampIndex && noticed_lines_.insert(instruction.line).second)
      caller().tell(formatted("{}: warning: index {} is clamped to 0..{}, at the best point",
                              program_.place(instruction.line), operand, instruction.immediate - 1));
  }

 private:
  std::string point_text() const {
    constexpr std::size_t most_shown = 8;
    const Variable& argument = program_[argument_];
    std::vector<std::string> coordinates;
    for (const Bits value :
         std::span(state_[argument_]).first(std::min(most_shown, state_[argument_].size())))
      coordinates.push_back(value_text(argument.type.computed(), value));
    if (coordinates.size() < state_[argument_].size()) coordinates.emplace_back("...");
    return formatted("{} = [{}]", argument.name, joined(coordinates, ", "));
  }

  const Program& program_;
  VariableId argument_;
  const State& state_;
  interp::ImportedFunctions imports_;
  std::set<std::int32_t> noticed_lines_;
};

}  // namespace

void inspect_cost(const sema::LoneFunction& cost, State state, const std::vector<double>& point) {
  const Program& program = cost.unit.program;
  std::ranges::transform(point, state[cost.argument].begin(), [&](double coordinate) {
    return bits_of(program[cost.argument].type.computed(), coordinate);
  });
  Inspector inspector(cost, state);
  Machine machine(program, cost.unit.rules[0].body);
  machine.checks = true;
  machine.run(state, &inspector);
}

}  // namespace gcac
