// What the compiler makes of rules that were written with no thought for it. Nothing here runs a kernel.

#include <algorithm>

#include "compiler/passes/parameters.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/strategy/schedule.hpp"
#include "compiler/strategy/step_graph.hpp"
#include "tests/compiler/units.hpp"
#include "tests/support/catch.hpp"

namespace gcac::testing {
namespace {

strategy::Schedule first_schedule(const std::string& program) {
  return strategy::choose(unit_from(program), Target::Cuda, false)[0];
}

strategy::StripChain whole_step(const std::string& program) {
  const strategy::Schedule schedule = first_schedule(program);
  REQUIRE(schedule.groups.size() == 1);
  REQUIRE(schedule.groups[0].strategy != strategy::general);
  return std::get<strategy::StripChain>(schedule.groups[0].chain);
}

TEST_CASE("A wide field gets the planes that its values need") {
  struct Example {
    int planes;
    std::string init, rule;
  };
  const auto [planes, init, rule] = GENERATE(values<Example>({
      {1, "n <= chance(0.5) ? 1 : -1;", "if chance(exp(-heat * n * self[1, 0].n)) then n <= -n; end"},
      {1, "n <= 2 * random(2) - 1;", "n <= n * self[1, 0].n;"},
      // The default of 0 is left in some cells.
      {2, "if x > 3 then n <= -1; end", "n <= -self[1, 0].n;"},
      {3, "n <= random(q);", "n <= (self[1, 0].n + 1) % q;"},
      {5, "", "if n >= days then n <= 0; elif self[1, 0].n > 0 or chance(0.1) then n <= n + 1; end"},
      {4, "", "n <= n == 11 ? 0 : n + 1;"},
      {9, "", "if n == 365 then n <= 0; elif n > 0 or any(c in moore: c.n == 1) then n <= n + 1; end"},
      {10, "", "if n >= 1000 then n <= 0; elif n > 0 or any(c in moore: c.n == 1) then n <= n + 1; end"},
      {10, "", "n <= n == -400 ? 1 : n - 1;"},
      {5, "", "n <= n > 0 ? n - 1 : self[1, 0].n == 0 ? days : 0;"},
      {0, "", "n <= self[1, 0].n + 1;"},
      {2, "n <= floor(uniform() * 4);", "n <= self[1, 0].n;"},
      {3, "n <= round(uniform() * 4);", "n <= self[1, 0].n;"},
      {3, "n <= 1 + int(uniform() * q);", "n <= self[1, 0].n;"},
      {1, "n <= 2 * int(2 * uniform()) - 1;", "n <= -self[1, 0].n;"},
      {4, "n <= round(8 + 5 * sin(x / 9));", "n <= self[1, 0].n;"},
      {3, "n <= random(8);", "n <= floor((self[1, 0].n + self[0, 1].n) / 2);"},
      {7, "n <= x % 16;",
       "var h = n + 1 - 3 * count(c in moore: c.n < 9); if h > 100 then h = 100; elif h < 0 then h = 0; end "
       "n <= h;"},
      {8, "", "var m = sum(c in moore: c.n) div 8 + 1; if m > 255 then m = 0; end n <= m;"},
      {9, "", "var m = sum(c in moore: c.n) div 8 + 1; if m > 256 then m = 0; end n <= m;"},
      {3, "", "let m = self[1, 0].n + 1; n <= m == 8 ? 0 : m;"},
      {4, "n <= x % 16;", "for c in moore do if c.n > 0 and chance(0.1) then n <= c.n - 1; end end"},
      // The test is of another value.
      {0, "", "if self[0, 1].n < 9 then n <= self[1, 0].n + 1; end"},
      // Each can be infinite or NaN.
      {0, "n <= floor(1 / uniform());", "n <= self[1, 0].n;"},
      {0, "n <= floor(1 + sqrt(normal()));", "n <= self[1, 0].n;"},
      {0, "n <= floor(uniform() * heat);", "n <= self[1, 0].n;"},
  }));
  CAPTURE(init, rule);
  const strategy::Schedule schedule = first_schedule(
      formatted("parameter heat = 0.5; parameter q = 5; parameter days = 20; grid g[64, 64] of n: int; end "
                "init do foreach g do {} {} end end step do foreach g do {} end end",
                init, init.empty() ? "n <= x % 2;" : "", rule));
  CHECK(schedule.storage[0].bits == planes);
}

TEST_CASE("A counter that another field stops gets the planes that its values need") {
  struct Example {
    int planes;
    std::string rule;
  };
  const auto [planes, rule] = GENERATE(values<Example>({
      {4,
       "if stage == 1 then n <= n + 1; if n + 1 >= days then stage <= 2; end elif stage == 0 and met then "
       "stage <= 1; end"},
      {4,
       "if stage == 1 then n <= n - 1; if n == 1 then stage <= 0; end elif met then stage <= 1; n <= days; "
       "end"},
      {5,
       "if ill then n <= n - 1; ill <= n > 1; else for c in moore do if c.ill and chance(0.1) then ill <= "
       "true; n <= 9; end end end"},
      {4,
       "if stage == 0 then if met then stage <= 1; n <= 3; end elif n > 1 then n <= n - 1; elif n == 1 then "
       "stage <= (stage + 1) % 3; n <= days; else n <= n - 1; end"},
      // Each illness goes on from the count of the one before.
      {0, "if stage == 1 then n <= n + 1; if n >= days then stage <= 0; end elif met then stage <= 1; end"},
      // A neighbour's count says nothing of the cell's own.
      {0,
       "if stage == 1 then n <= n + 1; if self[1, 0].n >= days then stage <= 2; end elif stage == 0 and met "
       "then stage <= 1; end"},
  }));
  CAPTURE(rule);
  const strategy::Schedule schedule = first_schedule(
      formatted("parameter days = 14; grid g[64, 64] of n: int; stage: int; ill: bool; end "
                "init do foreach g do if x == y then stage <= 1; ill <= true; n <= 1; end end end "
                "step do foreach g do let met = any(c in moore: c.stage == 1) and chance(0.3); {} end end",
                rule));
  CHECK(schedule.storage[0].bits == planes);
}

TEST_CASE("An array is stored as narrowly as its range allows") {
  const strategy::Schedule schedule = first_schedule(
      "grid g[64, 64] of small: int; middling: int; u: f32; end "
      "step do foreach g do small <= int(u) & 7; middling <= -(int(u) & 1023); u <= g[small, middling].u; "
      "end end");
  CHECK(schedule.storage[0].type.bytes() == 1);
  CHECK(schedule.storage[1].type.bytes() == 2);
}

TEST_CASE("Parameters that are no sizes are taken to stay near their values") {
  ir::Unit unit = unit_from(
      "parameter side = 3; parameter q = 4; parameter days = 20; parameter heap = 1000; "
      "grid g[2 * side] of a: bool; end");
  const auto ranges = [&] {
    std::string text;
    for (const auto& [id, low, high] : passes::assumable_parameters(unit).small)
      text += formatted("{} {}..{} ", unit.program[id].name, low, high);
    return text;
  };
  CHECK(ranges() == "q 0..4 days 0..31 ");
  const auto small = passes::assumable_parameters(unit).small;
  unit.expected_parameters = {{{small[0].parameter, 2}, {small[0].parameter, 12}, {small[1].parameter, 300}}};
  CHECK(ranges() == "q 0..15 ");
}

TEST_CASE("A parameter is compiled in only where that pays, and only if the call gives it one value") {
  const auto assumed = [](const std::string& rule, const std::vector<Bits>& given) {
    ir::Unit unit = unit_from(formatted(
        "parameter r = 20; parameter half = r div 2; grid g[64, 64] of u: f32; end step do {} end", rule));
    const VariableId r = passes::assumable_parameters(unit).small.at(0).parameter;
    unit.expected_parameters.emplace();
    for (const Bits value : given) unit.expected_parameters->emplace_back(r, value);
    std::string text;
    const strategy::Schedule first = strategy::choose(unit, Target::Cuda, false)[0];
    for (const auto& [id, low, high] : first.context.assumed_parameters)
      if (low == high) text += formatted("{}={} ", unit.program[id].name, low);
    return text;
  };
  const std::string loop = "foreach g do u <= sum(k in -half..half: self[k, 0].u); end";
  CHECK(assumed(loop, {}) == "r=20 half=10 ");
  CHECK(assumed(loop, {6, 6}) == "r=6 half=3 ");
  CHECK(assumed(loop, {6, 8}).empty());
  CHECK(assumed("foreach g do u <= r * self[1, 0].u; end", {}).empty());
}

TEST_CASE("A link that applies a boundary itself is as near as any") {
  const auto gates = [](const std::string& extent, const std::string& boundary, const std::string& x) {
    return whole_step(
               formatted(
                   "parameter width = 64; grid g[{}, 9] boundary {} of a: bool; end step do foreach g do "
                   "a <= g[{}, y].a; end end",
                   extent, boundary, x))
        .inner.count(strategy::Node::Kind::Gate);
  };
  CHECK(gates("width", "wrap", "(x - 1 + width) % width") == 0);
  CHECK(gates("64", "wrap", "(x + 63) % 64") == 0);
  CHECK(gates("width", "wrap", "x == width - 1 ? 0 : x + 1") == 0);
  CHECK(gates("width", "clamp", "clamp(x + 2, 0, width - 1)") == 0);
  CHECK(gates("width", "wrap", "x div 2 * 2 + 1") == 1);
  // Where the grid has another boundary, the cell's position chooses.
  CHECK(gates("width", "wrap", "max(x - 1, 0)") == 1);
  CHECK(first_schedule("parameter width = 64; grid g[width, 9] of a: bool; end step do foreach g do "
                       "a <= g[(x + 1) % (width - 1), y].a; end end")
            .groups[0]
            .strategy == strategy::general);
}

TEST_CASE("Costly arithmetic is skipped on the other colour of a checkerboard") {
  const auto skips = [](const std::string& test) {
    const ir::Unit unit =
        unit_from(formatted("grid g[64, 64] of u: f32; end step do foreach g do if {} then u <= sin(self[1, "
                            "0].u) * cos(u); end end end",
                            test));
    return std::ranges::any_of(strategy::choose(unit, Target::Cpu, false)[0].rules[0].body.code.instructions,
                               passes::skips_a_colour);
  };
  CHECK(skips("(x + y + generation) % 2 == 0"));
  CHECK(skips("u > 0 and x % 2 != y % 2"));
  CHECK(skips("x % 2 + 2 * (y % 2) == generation % 4"));
  CHECK(!skips("x % 2 + 2 * (y % 2) != generation % 4"));
  CHECK(!skips("(2 * x + y) % 2 == 0"));
  CHECK(!skips("x % 2 == 0 or u > 0"));
}

TEST_CASE("A draw on bit planes knows if it is of one colour") {
  const auto is_of_one_colour = [](const std::string& test) {
    return std::ranges::any_of(
        whole_step(
            formatted(
                "grid g[64, 64] of a: bool; end step do foreach g do if {} then a <= not a; end end end",
                test))
            .inner.nodes,
        &strategy::Node::is_of_one_colour);
  };
  CHECK(is_of_one_colour("(x + y + generation) % 2 == 0 and chance(a ? 0.1 : 0.3)"));
  CHECK(is_of_one_colour("a and not (x % 2 == y % 2) and uniform() < 0.3"));
  CHECK(!is_of_one_colour("((x + y) % 2 == 0 or a) and chance(0.3)"));
  CHECK(!is_of_one_colour("chance(x % 2 == 0 and a ? 0.1 : 0.3)"));
  CHECK(!is_of_one_colour("(2 * (x % 2) + y) % 2 == 0 and chance(0.3)"));
  CHECK(!is_of_one_colour("x % 3 == 0 and chance(0.3)"));
}

TEST_CASE("Tests of one draw are one comparison, unless a cell may need two") {
  const auto comparisons = [](const std::string& second) {
    return whole_step(
               formatted("grid g[64, 64] of s: u2; end step do foreach g do let r = uniform(); "
                         "if s == 0 and r < 0.3 then s <= 1; elif {} and r < 0.7 then s <= 2; end end end",
                         second))
        .inner.count(strategy::Node::Kind::Chance);
  };
  CHECK(comparisons("s == 1") == 1);
  CHECK(comparisons("s < 2") == 2);
}

TEST_CASE("Grids of equal extents share a pass, and a scratch field is not loaded") {
  const std::string other = GENERATE("[n + 1, 9]", "[n + 1, 9] boundary clamp");
  const strategy::StripChain chain = whole_step(formatted(
      "parameter n = 99; grid a[n + 1, 9] boundary fixed of u: f32; end grid b{} of change: f32; end step do "
      "foreach b do change <= a[x - 1, y].u + a[x, y + 1].u; end "
      "foreach a do u <= u + b[x, y].change; end end",
      other));
  CHECK(chain.policy.depth > 1);
  CHECK(chain.reads({0}));
  CHECK(!chain.reads({1}));
}

TEST_CASE("A variable that holds a near cell is a selection") {
  CHECK(!whole_step("grid g[64, 64] of u: f32; tag: u8; end step do foreach g do var best = self; "
                    "for c in moore do if c.u > best.u then best = c; end end tag <= best.tag; u <= best.u / "
                    "2; end end")
             .as_bits);
}

TEST_CASE("Folds and reads join a pass, which stays deep unless they feed the step") {
  struct Example {
    std::string look;
    std::size_t in_passing;
    bool is_deep;
  };
  const auto [look, in_passing, is_deep] = GENERATE(values<Example>({
      {"if max(c in g: c.u) < 0.1 then stop; end", 1, true},
      {"seen = g[3, generation].u + min(c in g: c.u);", 2, true},
      {"rate = 1 / max(c in g: c.u);", 1, false},
      {"if generation % 64 == 0 then seen = sum(c in g: c.u); end", 0, true},
  }));
  CAPTURE(look);
  const strategy::StripChain chain =
      whole_step(formatted("central seen: f64; central rate: f32; grid g[64, 64] of u: f32; end step do "
                           "foreach g do u <= rate * sum(c in von_neumann: c.u); end {} end",
                           look));
  CHECK(chain.observations.size() == in_passing);
  CHECK((chain.policy.depth > 1) == is_deep);
}

TEST_CASE("The step graph tells how often a foreach follows itself") {
  const auto repeats = [](const std::string& step) {
    const ir::Unit unit = unit_from(
        "parameter n = 3; grid g[8] of a: bool; end grid h[9] of b: bool; end step do " + step + " end");
    return strategy::step_graph(unit, passes::Context(unit.program)).at(0).repeats;
  };
  const std::string own = " foreach g do a <= self[1].a; end ", other = " foreach h do b <= self[1].b; end ";
  CHECK(repeats(own) == strategy::endless_steps);
  CHECK(repeats("for k in 0..1 do" + own + "end") == strategy::endless_steps);
  CHECK(repeats(own + "if generation == 5 then" + other + "end") == strategy::endless_steps);
  CHECK(repeats(own + other) == 1);
  CHECK(repeats("if generation % 2 == 0 then" + own + "else" + other + "end") == 1);
  CHECK(repeats("for k in 1..10 do" + own + "end" + other) == 10);
  CHECK(repeats("for k in 1..n do" + own + "end" + other) == 2);
}

TEST_CASE("A tall box keeps few words from row to row") {
  const strategy::Stencil stencil = whole_step(
                                        "grid g[64, 64] of a: bool; end step do foreach g do a <= count(c in "
                                        "moore(5): c.a) in 30..60; end end")
                                        .inner;
  // The sums of ten rows would take 40.
  CHECK(stencil.kept_words < 20);
}

TEST_CASE("A weighted sum whose products would spill from a strip goes to tiles") {
  const auto rule = [](int radius) {
    return first_schedule(
               formatted("parameter s = 9.0; grid g[64, 64] of u: f64; end step do foreach g do "
                         "u <= sum(c in moore({}): exp(-(c.dx * c.dx + c.dy * c.dy) / s) * c.u); end end",
                         radius))
        .rules[0];
  };
  CHECK(rule(2).strategy == strategy::streamed);
  CHECK(rule(6).tiling);
}

TEST_CASE("Many fields in three dimensions get tiles of several warps") {
  const std::string path = "tools/gcac-benchmark/everyday/maxwell.rule";
  const strategy::Schedule schedule =
      strategy::choose(sema::analyze({path, read_text(path, 1 << 20)}), Target::Cuda, false)[0];
  const strategy::StripPolicy& policy = schedule.chains<strategy::StripChain>().at(0)->policy;
  CHECK(policy.depth == 2);
  CHECK(policy.tile.warps > 1);
  CHECK(policy.single_tile.warps == 1);
}

}  // namespace
}  // namespace gcac::testing
