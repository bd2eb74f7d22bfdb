// Drawn grids seldom have an idle tile that takes a GPU several blocks to compare.

#include "compiler/codegen/compile.hpp"
#include "compiler/sema/analyze.hpp"
#include "runtime/core/simulation.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/engine/workspace.hpp"
#include "tests/differ/machines.hpp"
#include "tests/support/catch.hpp"

namespace gcac::differential {
namespace {

void check_lone_changes(Target target) {
  const ir::Unit unit = sema::analyze({"counter.rule",
                                       "program counter; grid g[301, 97, 202] of n: f32; end "
                                       "step do foreach g do n <= n > 0 ? n + 1 : 0; end end"});
  const Module module = codegen::compile(unit, target);
  const auto image = [&](std::size_t plan) { return machine_code(module.plans[plan].source, target, {}); };
  constexpr std::int64_t cells = std::int64_t{301} * 97 * 202, places = 23, steps = 100;
  for (std::int64_t place = 0; place <= places; ++place) {
    const std::int64_t cell = 1 + (cells - 2) * place / places;
    CAPTURE(cell);
    Simulation simulation(module.program, configure(module.program, {}, 0), [&](const State& state) {
      return make_engine(module, device_for(target, 2), image, state, nullptr, IdlePolicy());
    });
    simulation.initialise();
    float count = 1;
    simulation.engine().write({0}, cell, std::as_bytes(std::span(&count, 1)));
    simulation.advance(steps);
    simulation.read({0}, cell, std::as_writable_bytes(std::span(&count, 1)));
    CHECK(count == 1 + steps);
    CHECK(grids_of(simulation.engine()).workspace.idle_tiles().skipping_launches() > 0);
  }
}

TEST_CASE("one cell that changes keeps its tile busy on the CPU") { check_lone_changes(Target::Cpu); }
TEST_CASE("one cell that changes keeps its tile busy on the GPU", "[gpu]") {
  check_lone_changes(Target::Cuda);
}

}  // namespace
}  // namespace gcac::differential
