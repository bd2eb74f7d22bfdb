#include "compiler/passes/accesses.hpp"

#include <algorithm>

#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {
namespace {

bool stays_near(const Context& context, const Body& body, const Instruction& load) {
  if (context.domain(context.program[load.field()].grid) != context.domain(body.grid)) return true;
  for (int axis = 0; axis < context.program[body.grid].rank; ++axis) {
    const Instruction& position = body[load.operands[1 + axis]];
    const bool is_near =
        position.op == Op::Coordinate || (position.op == Op::Bound && reach_of(context, body, position));
    if (position.immediate != axis || !is_near) return false;
  }
  return true;
}

void note(const Body& body, const Instruction& instruction, FieldAccess& access) {
  const Op op = instruction.op;
  access.is_read |= !is_write(op);
  access.is_read_elsewhere |=
      op == Op::Load || (op == Op::LoadNear && body.offset(instruction) != Coordinates());
  access.is_stored |= op == Op::Store;
  if (op != Op::LinkWrite) return;
  if (!access.is_linked) access.link_line = instruction.line;
  access.is_linked = true;
  access.is_claimed |= Combine(instruction.immediate) == Combine::Assign;
}

}  // namespace

std::optional<std::int64_t> reach_of(const Context& context, const Body& body, const Instruction& bound) {
  const auto sum = offset_from_own(body.code, bound.operands[0], int(bound.immediate));
  if (!sum || !context.has_same_extent(bound.grid(), body.grid, int(bound.immediate))) return std::nullopt;
  double reach = std::abs(double(sum->constant));
  for (const auto& term : sum->terms)
    reach += std::max(-double(body.of(term.value).range.low), double(body.of(term.value).range.high));
  if (reach > max_near_offset) return std::nullopt;
  return std::int64_t(reach);
}

Accesses accesses_of(const Context& context, const Body& body) {
  Accesses all;
  const auto extend = [&](std::int64_t axis, std::int64_t reach) {
    all.reach[axis] = std::max(all.reach[axis], std::abs(reach));
  };
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    const Instruction& instruction = body[at];
    const Op op = instruction.op;
    if (op == Op::Bound) extend(instruction.immediate, reach_of(context, body, instruction).value_or(0));
    for (int axis = 0; op == Op::Shifted && axis < 3; ++axis) extend(axis, body.offset(instruction)[axis]);
    if ((op != Op::Load && op != Op::LoadNear && !is_write(op)) || context.uniform_fields[instruction.target])
      continue;
    note(body, instruction, all.fields[instruction.field()]);
    if (op != Op::Store) all.links.push_back(at);
    for (int axis = 0; op == Op::LoadNear && axis < 3; ++axis) extend(axis, body.offset(instruction)[axis]);
    if (op == Op::LinkWrite || (op == Op::Load && !stays_near(context, body, instruction)))
      all.is_local = false;
  }
  for (const auto& [id, access] : all.fields) {
    const std::int64_t bytes = context.program[id].cell_bytes();
    all.read_bytes += access.is_read ? bytes : 0;
    all.stored_bytes += access.is_stored ? bytes : 0;
  }
  return all;
}

}  // namespace gcac::passes
