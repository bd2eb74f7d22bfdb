// Which loops become running sums, and what those then compute.

#include <algorithm>

#include "compiler/codegen/compile.hpp"
#include "compiler/interp/interpreter.hpp"
#include "compiler/sums/windows.hpp"
#include "runtime/core/simulation.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/engine/workspace.hpp"
#include "runtime/jit/compile.hpp"
#include "tests/compiler/units.hpp"
#include "tests/support/catch.hpp"

namespace gcac::testing {
namespace {

bool gets_running_sums(const std::string& body) {
  const ir::Unit unit = unit_with_rule(
      "parameter r = 20; central now: int = 20; grid g[300, 300] of alive: bool; kind: u2; u: f32; n: int; "
      "end",
      body);
  return std::ranges::any_of(codegen::schedule(unit, Target::Cpu, false).unit.rules,
                             [](const ir::Rule& rule) { return rule.scan.has_value(); });
}

// The observations after `init` and some steps.
std::vector<Bits> observed(const Program& program, const EngineFactory& make, std::int64_t steps) {
  Simulation simulation(program, configure(program, {}, 7), make);
  simulation.initialise();
  simulation.advance(steps);
  return simulation.observe().values;
}

std::vector<Bits> compiled_observations(const ir::Unit& unit, std::int64_t steps = 1) {
  const Module module = codegen::compile(unit, Target::Cpu);
  REQUIRE(std::ranges::any_of(module.program.grids, &Grid::is_hidden));
  const auto image = [&](std::size_t plan) { return jit::compile_cpp(module.plans[plan].source); };
  return observed(
      module.program, [&](const State& state) { return make_engine(module, open_cpu(3), image, state); },
      steps);
}

TEST_CASE("Every way of writing a wide integer sum gets running sums") {
  const std::string body =
      GENERATE("n <= count(c in moore(20): c.alive);", "n <= sum(c in von_neumann(30): c.kind);",
               "alive <= any(c in disk(20): c.kind == 3) and all(c in moore(15): c.u < 1);",
               "n <= count(c in moore(20): c.dx * c.dx + c.dy * c.dy <= 420 and c.alive);",
               "n <= count(c in disk(20): c.kind == (kind + 1) % 3);",
               "if count(c in moore(20): c.n == n) < 99 then n <= (n + 1) % 5; end",
               "n <= sum(dy in -r..r: sum(dx in -r..r: self[dx, dy].kind));",
               "var k: u8 = 0; for c in moore(20) do if c.alive then k += 1; end end n <= k;",
               "var votes: int[4]; for c in moore(20) do votes[c.kind] += 1; end n <= votes[1] - votes[2];",
               "var k = 0; for dx in -r..r do for dy in -r..r do "
               "if abs(dx) + abs(dy) <= r then k = k + self[dx, dy].alive; end end end n <= k;",
               "var k = 0; for j in max(0, y - r)..min(299, y + r) do for i in x - r..x + r do "
               "k += g[i, j].kind; end end n <= k;");
  INFO(body);
  CHECK(gets_running_sums(body));
}

TEST_CASE("A loop whose order matters, or that is short, stays as it was written") {
  const std::string body =
      GENERATE("u <= sum(c in moore(20): c.u);", "n <= count(c in moore(2): c.alive);",
               "n <= count(c in moore(20): c.alive and chance(0.5));", "n <= count(c in moore(20): c.u < u);",
               "n <= sum(dy in -now..now: sum(dx in -now..now: self[dx, dy].kind));",
               "n <= count(dy in -20..20: any(dx in -20..20: self[dx, dy].alive));",
               "var k = 0; for c in moore(20) do k = 2 * k + c.alive; end n <= k;",
               "var k = 0; for c in moore(20) do if k < 5 then k += c.alive; end end n <= k;",
               "var k = 0; for c in moore(20) do k += 1; if c.alive then break; end end n <= k;");
  INFO(body);
  CHECK(!gets_running_sums(body));
}

TEST_CASE("A neighborhood that fits bit planes keeps them") {
  const ir::Unit unit = unit_with_rule("grid g[300, 300] of alive: bool; end",
                                       "alive <= count(c in moore(5): c.alive) in 34..45;");
  CHECK(codegen::compile(unit, GENERATE(Target::Cpu, Target::Cuda)).plans[0].strategies ==
        std::vector<std::string>{strategy::bit_planes});
}

TEST_CASE("A box and a diamond cost the same at any range, and a disc two loads a row") {
  const auto factored = [](std::int64_t range, auto holds) {
    sums::Taps kernel;
    for (std::int64_t y = -range; y <= range; ++y)
      for (std::int64_t x = -range; x <= range; ++x)
        if ((x != 0 || y != 0) && holds(std::abs(x), std::abs(y), range)) kernel.push_back({{x, y, 0}});
    return sums::factor(kernel, 2);
  };
  for (const std::int64_t range : {30, 90}) {
    const sums::Factoring box = factored(range, [](auto, auto, auto) { return true; });
    CHECK(std::pair(box.stages.size(), box.taps.size()) == std::pair<std::size_t, std::size_t>(3, 2));
    const sums::Factoring diamond = factored(range, [](auto x, auto y, auto r) { return x + y <= r; });
    CHECK(diamond.stages.size() == 4);
    CHECK(diamond.taps.size() <= 6);
    CHECK(std::ssize(factored(range, [](auto x, auto y, auto r) { return x * x + y * y <= r * r; }).taps) <=
          2 * (2 * range + 2));
  }
}

TEST_CASE("Running sums count the cells of each shape, on a torus smaller than it") {
  // The disc's is Gauss's 31,417 lattice points, without the centre.
  const ir::Unit unit = unit_from(
      "parameter r = 150; grid g[7, 5] of one: u1 = 1; n: int[4]; end step do foreach g do "
      "n <= [sum(c in moore(100): c.one), sum(c in von_neumann(100): c.one), sum(c in disk(100): c.one), "
      "sum(dy in -r..r: sum(dx in -r..r: self[dx, dy].one))]; end end "
      "observe box = min(c in g: c.n[0]); observe diamond = max(c in g: c.n[1]); "
      "observe disc = min(c in g: c.n[2]); observe given = max(c in g: c.n[3]);");
  CHECK(compiled_observations(unit) == std::vector<Bits>{201 * 201 - 1, 2 * 100 * 101, 31416, 301 * 301});
}

TEST_CASE("One live cell is seen from exactly the cells of the shape around it") {
  // The grids are longer than a scan's chunks and blocks.
  const auto [extents, cell, shape, holds] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"9000", "4100", "moore(500)", "abs(x - 4100) <= 500"},
          {"9000, 70", "8190, 3", "von_neumann(40)", "abs(x - 8190) + abs(y - 3) <= 40"},
          {"4200, 70", "4090, 60", "disk(40)", "(x - 4090) ** 2 + (y - 60) ** 2 <= 1600"},
          {"40, 30, 50", "3, 20, 25", "moore(9)", "max(abs(x - 3), abs(y - 20), abs(z - 25)) <= 9"},
      }));
  const ir::Unit unit = unit_from(
      formatted("grid g[{0}] boundary fixed of alive: bool; n: u8; end init do foreach g do alive <= self == "
                "g[{1}]; end end "
                "step do foreach g do n <= count(c in {2}: c.alive) + alive - int({3}) + 1; end end "
                "observe wrong = count(c in g: c.n != 1);",
                extents, cell, shape, holds));
  INFO(shape);
  CHECK(compiled_observations(unit) == std::vector<Bits>{0});
}

TEST_CASE("Hidden foreaches change no draw, and hidden grids count as memory") {
  const ir::Unit unit = unit_from(
      "grid g[9, 8] boundary clamp of n: u8; end step do foreach g do n <= sum(c in moore(9): c.n) + "
      "random(8); end "
      "foreach g do n <= n + random(100); end end observe total = sum(c in g: c.n * (c.x + 9 * c.y));");
  CHECK(compiled_observations(unit, 3) ==
        observed(
            unit.program, [&](const State& state) { return interp::make_interpreter(unit, state); }, 3));
  const Module module = codegen::compile(unit, Target::Cpu);
  CHECK(memory_needed(module.program, module.plans[0], configure(module.program, {}, 0)) >
        (9 + 18) * (8 + 18));
}

}  // namespace
}  // namespace gcac::testing
