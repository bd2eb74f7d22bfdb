// Which grids the engine finds idle by its own policy. gcac-differ tries other rules and edges.

#include "compiler/codegen/compile.hpp"
#include "runtime/core/simulation.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/engine/workspace.hpp"
#include "runtime/jit/compile.hpp"
#include "tests/compiler/units.hpp"
#include "tests/support/catch.hpp"

namespace gcac::testing {
namespace {

constexpr std::size_t side = 4096;

struct Ending {
  std::vector<std::byte> cells = std::vector<std::byte>(side * side);
  std::int64_t skipping_launches = 0;
};

// Life on a torus. Half way, a blinker is put far from the corner.
Ending life_from(const std::string& soup, std::optional<IdlePolicy> policy) {
  const ir::Unit unit = unit_with_rule(
      formatted("grid g[{0}, {0}] of on: bool; end init do foreach g do on <= {1} and chance(0.3); end end",
                side, soup),
      "let n = count(c in moore: c.on); on <= n == 3 or (on and n == 2);");
  const Module module = codegen::compile(unit, Target::Cpu);
  Simulation simulation(module.program, configure(module.program, {}, 0), [&](const State& state) {
    const auto image = [&](std::size_t plan) { return jit::compile_cpp(module.plans[plan].source); };
    return make_engine(module, open_cpu(1), image, state, nullptr, policy);
  });
  simulation.initialise();
  simulation.advance(500);
  const std::vector blinker(3, std::byte{1});
  simulation.engine().write({0}, side * side / 2 + side / 2, blinker);
  simulation.advance(501);
  Ending ending;
  simulation.read({0}, 0, ending.cells);
  ending.skipping_launches = grids_of(simulation.engine()).workspace.idle_tiles().skipping_launches();
  return ending;
}

TEST_CASE("tiles are left out around a small soup, though it crosses the edges and a cell is written") {
  const std::string corner = "x < 64 and y < 64";
  const Ending skipping = life_from(corner, {}), whole = life_from(corner, IdlePolicy::never());
  CHECK(skipping.skipping_launches > 0);
  CHECK(whole.skipping_launches == 0);
  const bool same_cells = skipping.cells == whole.cells;
  CHECK(same_cells);
}

TEST_CASE("a dense soup keeps its whole launches") { CHECK(life_from("true", {}).skipping_launches == 0); }

TEST_CASE("boxes cover distant tiles apart, unless a box costs more than the space between them") {
  TileSet tiles = {8, 8, std::vector<std::uint8_t>(64)};
  tiles.flags[1 * 8 + 1] = tiles.flags[6 * 8 + 5] = 1;
  CHECK(tiles.cover(1) == std::vector<TileBox>{{1, 2, 1, 2}, {5, 6, 6, 7}});
  CHECK(tiles.cover(100) == std::vector<TileBox>{{1, 6, 1, 7}});
}

}  // namespace
}  // namespace gcac::testing
