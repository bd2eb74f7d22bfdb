#include <utility>

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

// The index of every mention of a variable.
std::vector<std::int32_t*> mentions(ir::Unit& unit) {
  Program& program = unit.program;
  std::vector<std::int32_t*> found;
  for (Code* code : ir::all_codes(unit))
    for (Instruction& instruction : code->instructions)
      if (instruction.op == Op::Get || instruction.op == Op::Set || instruction.op == Op::Given ||
          instruction.op == Op::Length)
        found.push_back(&instruction.target);
  for (Grid& grid : program.grids)
    for (VariableId& extent : grid.extents) found.push_back(&extent.index);
  for (Field& field : program.fields) found.push_back(&field.initial.index);
  for (Requirement& requirement : program.requirements) found.push_back(&requirement.length.index);
  for (Trace& trace : program.traces) found.push_back(&trace.first.index);
  for (Tally& tally : program.tallies) found.push_back(&tally.total.index);
  for (Observable& observable : program.observations)
    found.insert(found.end(), {&observable.array.index, &observable.length.index});
  std::erase_if(found, [](const std::int32_t* index) { return *index < 0; });
  return found;
}

}  // namespace

void drop_unused_variables(ir::Unit& unit, VariableId* kept) {
  std::vector<Variable> all = std::exchange(unit.program.variables, {});
  std::vector<std::int32_t*> found = mentions(unit);
  if (kept) found.push_back(&kept->index);
  std::vector<bool> used(all.size());
  for (const std::int32_t* index : found) used[*index] = true;

  std::vector<std::int32_t> renumbered(all.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    renumbered[index] = std::int32_t(unit.program.variables.size());
    if (used[index] || all[index].kind == Variable::Kind::Parameter ||
        all[index].kind == Variable::Kind::Central)
      unit.program.variables.push_back(std::move(all[index]));
  }
  for (std::int32_t* index : found) *index = renumbered[*index];
}

}  // namespace gcac::sema
