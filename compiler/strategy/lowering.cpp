#include "compiler/strategy/lowering.hpp"

#include "compiler/ir/unit.hpp"
#include "compiler/passes/loops.hpp"
#include "compiler/strategy/strip_limits.hpp"

namespace gcac::strategy {
namespace {

using passes::Body;
using passes::Context;

struct Pass {
  const char* name;
  int forms;
  std::function<Body(Context&, const Body&)> run;
};

template <void (*check)(const Context&, const Body&)>
Body checked(const Context& context, const Body& body) {
  check(context, body);
  return body;
}

template <Body (*pass)(Context&, const Body&, const passes::Cost&)>
Body by_cost(Context& context, const Body& body) {
  return pass(context, body, [](const Instruction& one) { return cost_of(one); });
}

// A vector would gather such a link's cells one by one.
Body select_few_offsets(const Context& context, const Body& body) {
  constexpr double gather_cost = 40;
  const auto loads = std::ranges::count(body.code.instructions, Op::Load, &Instruction::op);
  if (loads == 0 || loads > 16 || body.has(Op::Loop)) return body;
  const Body selected = passes::select_offsets(context, body);
  return cost_of(selected) < cost_of(body) + gather_cost * double(loads) ? selected : body;
}

Body tabulate_functions(const Context& context, const Body& body) {
  const Body tabulated = passes::tabulate_functions(context, body);
  return cost_of(tabulated) < cost_of(body) ? tabulated : body;
}

const std::vector<Pass>& all_passes() {
  constexpr int every = ~0, strips = Values | Planes, cells = CellsOnGpu | CellsOnCpu;
  static const std::vector<Pass> list = {
      {"drop_idle_stores", every, passes::drop_idle_stores},
      {"select_cells", every, passes::select_cells},
      {"gather_link_writes", strips, passes::gather_link_writes},
      {"expand_choices", Planes, passes::expand_choices},
      {"fuse_loops", cells, passes::fuse_loops},
      {"narrow_variables", cells, passes::narrow_variables},
      {"tabulate_counters", cells, by_cost<passes::tabulate_counters>},
      {"select_few_offsets", CellsOnCpu, select_few_offsets},
      // Narrow positions make for few offsets.
      {"separate_positions", Planes, passes::separate_positions},
      {"select_offsets", strips, passes::select_offsets},
      {"check_reflections", Reflected, checked<check_reflections>},
      {"select_reflections", Reflected, passes::select_reflections},
      {"check_values", Values, checked<check_values>},
      {"check_planes", Planes, checked<check_planes>},
      {"narrow_comparisons", Planes | CellsOnCpu, passes::narrow_comparisons},
      {"separate_positions", Planes, passes::separate_positions},
      // Late, since those before make keys narrow.
      {"tabulate", Planes, passes::tabulate},
      {"mask_chances", Planes, passes::mask_chances},
      // A CPU's vectors compute faster than they look up.
      {"look_up", CellsOnGpu, by_cost<passes::look_up>},
      {"tabulate_functions", cells, tabulate_functions},
      {"skip_other_colour", cells, by_cost<passes::skip_other_colour>},
      // Last, since it widens the range of a counter.
      {"split_into_rows", cells, passes::split_into_rows},
  };
  return list;
}

}  // namespace

Body lower(Context& context, Body flat, int form, const Trace& trace) {
  for (const Pass& pass : all_passes()) {
    if ((pass.forms & form) == 0) continue;
    Body next = pass.run(context, flat);
    if (trace && ir::to_text(context.program, next.code) != ir::to_text(context.program, flat.code))
      trace(pass.name, context, next);
    flat = std::move(next);
  }
  ir::verify(context.program, flat.code);
  return flat;
}

}  // namespace gcac::strategy
