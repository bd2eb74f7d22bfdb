// The forms that the general strategy gives a rule. The differential tests run them.

#include <algorithm>

#include "compiler/codegen/compile.hpp"
#include "compiler/passes/loops.hpp"
#include "compiler/strategy/schedule.hpp"
#include "tests/compiler/units.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {
namespace {

constexpr const char* mixed_grid = "parameter width = 64; grid g[width, 64] of u: f32; s: u8; end";

strategy::Schedule on_cells(const std::string& body, Target target = Target::Cuda,
                            const std::string& declarations = mixed_grid) {
  return strategy::choose(unit_with_rule(declarations, body), target, true).at(0);
}

std::ptrdiff_t in_rule(const strategy::Schedule& schedule, Op op) {
  return std::ranges::count(schedule.rules.at(0).body.code.instructions, op, &Instruction::op);
}

std::ptrdiff_t arrays_set(const strategy::Schedule& schedule) {
  return std::ranges::count_if(schedule.rules.at(0).body.code.instructions, [&](const Instruction& set) {
    return set.op == Op::Set && !schedule.context.program[set.variable()].shape.empty();
  });
}

TEST_CASE("The general strategy unrolls only the loops whose code is short") {
  const auto loops = [](const std::string& body) { return in_rule(on_cells(body), Op::Loop); };
  CHECK(loops("u <= sum(c in moore(3): c.u);") == 0);
  CHECK(loops("u <= sum(k in 1..20: exp(k * u));") == 0);
  CHECK(loops("u <= sum(k in 1..40: exp(k * u));") == 1);
  CHECK(loops("var v = u; for k in 1..4 do if v > 9 then break; end v = v * v + 1; end u <= v;") == 0);
  CHECK(loops("var v = u; for k in 1..40 do if v > 9 then break; end v = v * v + 1; end u <= v;") == 1);
  // The host does what is the same in all cells.
  CHECK(loops("u <= u + sum(k in 1..200: exp(-k / width));") == 0);
}

TEST_CASE("No length of loop gives the general strategy much code") {
  for (const int last : {3, 8, 16, 17, 64, 128, 256, 257}) {
    CAPTURE(last);
    const std::string body =
        formatted("u <= sum(j in 0..{0}: sum(i in 0..{0}: sin(u * i + j) + chance(u)));", last);
    CHECK(on_cells(body).rules[0].body.code.size() < 500);
  }
}

TEST_CASE("An array lives in registers if its indices become constants, and else in memory") {
  CHECK(arrays_set(on_cells("let v = [u * k for k in 0..59]; u <= sum(k in 0..59: v[k] * v[59 - k]);")) == 0);
  CHECK(arrays_set(on_cells("let v = [u * k for k in 0..19]; u <= sum(k in 0..299: v[k % 20] * k);")) > 0);
}

TEST_CASE("A loop that fills an array is fused with those that read it in order") {
  const auto layers = [](const std::string& index) {
    return on_cells(
        formatted("let h = [tanh(u + j) for j in 0..99]; if s > 0 then u <= sum(j in 0..99: h[{}]) * max(j "
                  "in 0..99: h[j]); end",
                  index));
  };
  CHECK(in_rule(layers("j"), Op::Loop) == 1);
  CHECK(arrays_set(layers("j")) == 0);
  CHECK(in_rule(layers("99 - j"), Op::Loop) == 2);
  CHECK(arrays_set(layers("99 - j")) == 1);
}

TEST_CASE("A count in a loop gets the range that its trips allow") {
  const strategy::Schedule schedule =
      on_cells("var n = 2; for k in 1..300 do if u > k then n += 3; end end s <= n;");
  const auto& code = schedule.rules[0].body.code.instructions;
  const auto set = std::ranges::find(code, Op::Set, &Instruction::op);
  REQUIRE(set != code.end());
  CHECK(schedule.context.variables[set->target] == passes::Range{0, 902});
}

TEST_CASE("A wide neighborhood is walked in rows, with its weights in a table") {
  const strategy::Schedule schedule =
      on_cells("u <= sum(c in disk(20): exp(-sqrt(c.dx * c.dx + c.dy * c.dy)) * c.u);");
  CHECK(in_rule(schedule, Op::Loop) == 2);
  CHECK(in_rule(schedule, Op::Exp) == 0);
  const strategy::Tiling& tiling = schedule.rules[0].tiling.value();
  CHECK(tiling.tile.cells == 16);
  CHECK(tiling.staged.begin()->second.along[1] == passes::Range{-20, 20});
}

TEST_CASE("A GPU takes tiles only where the cells stay in step and the halo fits") {
  const auto is_tiled = [](const std::string& body) { return on_cells(body).rules[0].tiling.has_value(); };
  CHECK(is_tiled("u <= sum(c in moore(6): c.u);"));
  CHECK(!is_tiled("u <= sum(c in moore: c.u);"));
  CHECK(!is_tiled("u <= sum(c in moore(100): c.u);"));
  CHECK(!is_tiled("var v = u; for c in moore(6) do v += c.u; if v > 1 then break; end end u <= v;"));
}

TEST_CASE("A weighted sum that is wide enough for tiles is not streamed") {
  const auto is_tiled = [](int radius) {
    const ir::Unit unit = unit_with_rule(
        mixed_grid, formatted("u <= sum(c in moore({}): f32(1 / (99 + 19 * c.dy + c.dx)) * c.u);", radius));
    const Plan plan = codegen::compile(unit, Target::Cuda).plans.at(0);
    return plan.chains.empty() && contains(plan.source, "using Place = TilePlace<");
  };
  CHECK(!is_tiled(1));
  CHECK(is_tiled(4));
}

TEST_CASE("A split run fetches every row that a tile stages") {
  const ir::Unit unit = unit_with_rule(std::string("parameter r: u3 = 1; ") + mixed_grid,
                                       "u <= sum(j in 0..r: sum(i in -9..9: self[i, j].u));");
  const RulePlan rule = codegen::compile(unit, Target::Cuda, true).plans.at(0).rules.at(0);
  REQUIRE(rule.tile);
  CHECK(std::ranges::any_of(rule.links.links,
                            [](const Link& link) { return !link.position && link.offset == 7; }));
}

TEST_CASE("A CPU's vector holds as many cells as the widest value allows") {
  const auto has_lanes = [](const std::string& body, int bytes) {
    const Module module = codegen::compile(unit_with_rule(mixed_grid, body), Target::Cpu, true);
    return contains(module.plans[0].source, formatted("lanes = vector_bytes / {},", bytes));
  };
  CHECK(has_lanes("s <= max(c in moore: c.s);", 1));
  CHECK(has_lanes("s <= sum(c in moore: c.s) div 8;", 2));
  CHECK(has_lanes("if uniform() < exp(u) then u <= normal(); end", 4));
  CHECK(has_lanes("u <= f32(exp(f64(u)));", 8));
  const std::string word = "let word: u32 = x * 1664525 + 1013904223;";
  CHECK(has_lanes(word + "s <= (word * word + s) % 256 + word div 3 % 2;", 4));
  CHECK(has_lanes(word + "s <= (word * word + s) % 255;", 8));
}

TEST_CASE("A GPU overlaps the roots and quotients of a loop's trips") {
  CHECK(contains(codegen::compile(shipped_unit("nbody"), Target::Cuda).plans[0].source,
                 "= moderate_quotient("));
}

TEST_CASE("A procedure's kernels are written once for all the grids that it takes") {
  const Target target = GENERATE(Target::Cpu, Target::Cuda);
  const Plan plan = codegen::compile(unit_from(R"(
    parameter width = 64;
    grid a[width] of u: f32; end
    grid b[width div 2] of u: f32; end
    grid c[width div 4] of u: f64; end
    procedure stir(g: grid) do foreach g do u <= g[x * x].u + 1; end end
    step do stir(a); stir(b); stir(c); end)"),
                                     target)
                        .plans[0];
  const auto kernel_of = [&](int rule) { return plan.rules.at(rule).kernels.at(0); };
  CHECK(kernel_of(0).name == kernel_of(1).name);
  CHECK(kernel_of(0).arguments != kernel_of(1).arguments);
  CHECK(kernel_of(0).name != kernel_of(2).name);
  CHECK(!contains(plan.source, "GCAC_KERNEL(foreach_1_"));
}

}  // namespace
}  // namespace gcac::testing
