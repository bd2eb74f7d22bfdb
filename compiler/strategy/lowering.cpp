#include "compiler/strategy/lowering.hpp"

#include "compiler/ir/unit.hpp"
#include "compiler/passes/passes.hpp"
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

Body look_up(Context& context, const Body& body) {
  return passes::look_up(context, body, [](const Instruction& one) { return cost_of(one); });
}

Body tabulate_functions(const Context& context, const Body& body) {
  const Body tabulated = passes::tabulate_functions(context, body);
  return cost_of(tabulated) < cost_of(body) ? tabulated : body;
}

const std::vector<Pass>& all_passes() {
  constexpr int every = ~0, strips = Values | Planes;
  static const std::vector<Pass> list = {
      {"drop_idle_stores", every, passes::drop_idle_stores},
      {"select_cells", every, passes::select_cells},
      {"gather_link_writes", strips, passes::gather_link_writes},
      {"expand_choices", Planes, passes::expand_choices},
      // Narrow positions make for few offsets.
      {"separate_positions", Planes, passes::separate_positions},
      {"select_offsets", strips, passes::select_offsets},
      {"check_reflections", Reflected, checked<check_reflections>},
      {"select_reflections", Reflected, passes::select_reflections},
      {"check_values", Values, checked<check_values>},
      {"check_planes", Planes, checked<check_planes>},
      {"narrow_comparisons", Planes, passes::narrow_comparisons},
      {"separate_positions", Planes, passes::separate_positions},
      // Late, since those before make keys narrow.
      {"tabulate", Planes, passes::tabulate},
      {"mask_chances", Planes, passes::mask_chances},
      // A table would keep a CPU's compiler from using vectors.
      {"look_up", CellsOnGpu, look_up},
      {"tabulate_functions", CellsOnGpu | CellsOnCpu, tabulate_functions},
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
