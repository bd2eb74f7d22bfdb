// Lets a picture compute only the pixels of a view that it shows.

#include <algorithm>

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

// The search for a pixel that fails a check, or prints, goes over the view's whole grid.
bool needs_whole_grid(const ir::Unit& unit, const View& view) {
  const auto is_of_pixels = [&](const Instruction& one) {
    return one.op == Op::Fold && unit[one.rule()].grid == unit[view.rule].grid;
  };
  return std::ranges::any_of(view.prepare.instructions, is_of_pixels);
}

}  // namespace

void add_view_windows(ir::Unit& unit) {
  constexpr int coordinate_bits = std::bit_width(std::uint64_t(max_extent - 1));
  Program& program = unit.program;
  for (View& view : program.views) {
    Grid& pixels = program.grids[program[view.color].grid.index];
    view.extents = {pixels.extents[0], pixels.extents[1]};
    // An endless plane evaluates its views on the host, as they are written.
    if (program.grids[0].is_endless() || needs_whole_grid(unit, view)) continue;
    const auto variable = [&](std::string_view role) {
      program.variables.push_back({formatted("{}_{}", view.name, role),
                                   Variable::Kind::Control,
                                   {ScalarType::Kind::Unsigned, coordinate_bits + 1}});
      return VariableId{std::int32_t(program.variables.size() - 1)};
    };
    view.corner = {variable("left"), variable("top")};
    view.stride = variable("stride");
    pixels.extents[0] = variable("columns");
    pixels.extents[1] = variable("rows");
    Code& body = unit.rules[view.rule.index].body;
    body = ir::rebuilt(program, body, [&](ir::Builder& out, Value /*at*/, Instruction one) {
      const std::int64_t axis = one.op == Op::Coordinate ? one.immediate : -1;
      const Value own = out.add(std::move(one));
      if (axis != 0 && axis != 1) return own;
      const auto get = [&](VariableId id) { return out.add(Op::Get, {out.integer(0)}, id.index); };
      const Value offset = out.add(Op::Multiply, {get(view.stride), own});
      return out.add(Op::WrapUnsigned, {out.add(Op::Add, {get(view.corner[axis]), offset})}, -1,
                     coordinate_bits);
    });
  }
}

}  // namespace gcac::sema
