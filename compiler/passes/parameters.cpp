#include "compiler/passes/parameters.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "compiler/passes/facts.hpp"

namespace gcac::passes {
namespace {

constexpr std::int64_t largest_small_parameter = 255;

// The variables that an extent is computed from, whatever the conditions.
std::vector<bool> sizes_of(const Program& program) {
  std::vector<bool> variables(program.variables.size()), values(program.setup.size());
  for (const Grid& grid : program.grids)
    for (const VariableId extent : grid.extents) variables[extent.index] = true;
  for (Value at{program.setup.size() - 1}; at.index >= 0; --at.index) {
    const Instruction& one = program.setup[at];
    if (!values[at.index] && !(one.op == Op::Set && variables[one.target])) continue;
    if (one.op == Op::Get) variables[one.target] = true;
    for (const Value operand : one.operands) values[operand.index] = true;
  }
  return variables;
}

std::vector<bool> assumable_of(const Program& program) {
  std::vector<bool> assumable = sizes_of(program);
  for (std::size_t n = 0; n < assumable.size(); ++n) {
    const Variable& variable = program.variables[n];
    assumable[n] = !assumable[n] && variable.kind == Variable::Kind::Parameter && variable.shape.empty() &&
                   variable.type.computed() == Type::Int;
  }
  return assumable;
}

using Ranges = std::map<VariableId, Range>;

void include(Ranges& ranges, VariableId id, Bits value) {
  Range& range = ranges.try_emplace(id, Range{value, value}).first->second;
  range = range.joined({value, value});
}

std::vector<ParameterRange> small_parameters(const Program& program, const std::vector<bool>& assumable,
                                             Ranges ranges) {
  for (const Instruction& set : program.setup.instructions)
    if (set.op == Op::Set && program.setup[set.operands[1]].op == Op::Constant)
      include(ranges, set.variable(), program.setup[set.operands[1]].immediate);
  std::vector<ParameterRange> small;
  for (const auto& [id, seen] : ranges) {
    if (!assumable[id.index] || !seen.within(-largest_small_parameter, largest_small_parameter)) continue;
    const Range range = seen.joined({0, 3}), declared = Range::of(program[id].type);
    // A power of two is often a number of states, which then fill their planes.
    const Range round =
        range.low == 0 && std::has_single_bit(std::uint64_t(range.high)) ? range : range.rounded_up();
    if (!declared.within(round))
      small.push_back({id, std::max(round.low, declared.low), std::min(round.high, declared.high)});
  }
  return small;
}

std::vector<ParameterRange> made_exact(const Program& program, const std::vector<bool>& assumable,
                                       const Ranges& given, std::vector<ParameterRange> assumed) {
  // A default may follow from the parameters before it.
  Context context(program);
  std::vector<Facts> facts;
  for (const Instruction& one : program.setup.instructions) {
    facts.push_back(facts_of(context, {}, one, facts));
    if (one.op != Op::Set || !assumable[one.target]) continue;
    const VariableId id = one.variable();
    const Range range = given.contains(id) ? given.at(id) : facts[one.operands[1].index].range;
    if (range.low != range.high) continue;
    context.variables[id.index] = range;
    std::erase_if(assumed, [&](const ParameterRange& other) { return other.parameter == id; });
    assumed.push_back({id, range.low, range.high});
  }
  return assumed;
}

}  // namespace

AssumableParameters assumable_parameters(const ir::Unit& unit) {
  Ranges given;
  if (unit.expected_parameters)
    for (const auto& [id, value] : *unit.expected_parameters) include(given, id, value);
  const std::vector<bool> assumable = assumable_of(unit.program);
  const std::vector<ParameterRange> small = small_parameters(unit.program, assumable, given);
  return {small, made_exact(unit.program, assumable, given, small)};
}

}  // namespace gcac::passes
