// The IR, the passes and the choice of strategy. Nothing here runs a kernel.

#include <algorithm>
#include <filesystem>
#include <map>

#include "compiler/ir/builder.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/strategy/schedule.hpp"
#include "tests/compiler/units.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {
namespace {

using strategy::Node;
using strategy::Schedule;

Schedule fastest(const ir::Unit& unit, Target target = Target::Cuda) {
  return strategy::choose(unit, target, false)[0];
}

strategy::StripChain only_chain(const Schedule& schedule) {
  REQUIRE(schedule.groups.size() == 1);
  return std::get<strategy::StripChain>(schedule.groups[0].chain);
}

// Of the step's foreaches, in order.
std::string strategies_in(const Schedule& schedule) {
  std::vector<std::string> names;
  for (const strategy::RuleSchedule& rule : schedule.rules)
    if (rule.in_step) names.push_back(rule.strategy);
  return joined(names, " ");
}

passes::Body flattened(const std::string& body) {
  const ir::Unit unit = unit_with_rule("parameter n = 5; grid g[64, 64] of a: int; b: int; end", body);
  passes::Context context(unit.program);
  return passes::flatten(context, unit.rules[0]);
}

std::ptrdiff_t count_of(const passes::Body& body, Op op) {
  return std::ranges::count(body.code.instructions, op, &Instruction::op);
}

TEST_CASE("The verifier refuses bad code") {
  const Program program;
  ir::Builder builder(program);
  const Value one = builder.integer(1), yes = builder.boolean(true);
  const Value branch = builder.add(Op::If, {yes}), sum = builder.add(Op::Add, {one, one});
  const Value end = builder.add(Op::End), negated = builder.add(Op::Negate, {one});
  CHECK_THROWS_AS(builder.add(Op::Add, {one, yes}), std::logic_error);
  Code code = builder.finish({negated});
  REQUIRE_NOTHROW(ir::verify(program, code));
  const auto at = [&](Value value) -> Instruction& { return code.instructions[value.index]; };
  SECTION("a wrong result type") { at(sum).type = Type::F32; }
  SECTION("operands of two types") { at(sum).operands[1] = yes; }
  SECTION("a number as a condition") { at(branch).operands[0] = one; }
  SECTION("a use before the definition") { at(sum).operands[1] = negated; }
  SECTION("a use after the region") { at(negated).operands[0] = sum; }
  SECTION("a result from inside a region") { code.results = {sum}; }
  SECTION("a region that does not end") { at(end) = at(one); }
  SECTION("an end of nothing") { at(branch) = at(one); }
  SECTION("an exit with nothing to leave") { at(sum) = {Op::Exit}; }
  CHECK_THROWS_AS(ir::verify(program, code), std::logic_error);
}

TEST_CASE("Short loops unroll, and their links become fixed offsets") {
  const passes::Body body = flattened("var s = 0; for c in moore(2) do s += c.b; end a <= s;");
  CHECK(count_of(body, Op::LoadNear) == 24);
  for (const Op op : {Op::Loop, Op::Load, Op::Get, Op::Set}) CHECK(count_of(body, op) == 0);
}

TEST_CASE("A loop stays only if it may be long") {
  const auto loops = [](const std::string& last) {
    return count_of(flattened(formatted("a <= sum(k in 1..{}: b ^ k);", last)), Op::Loop);
  };
  CHECK(loops("256") == 0);
  CHECK(loops("257") == 1);
  CHECK(loops("b & 15") == 0);
  CHECK(loops("b & 31") == 1);
  CHECK(loops("n") == 1);
}

TEST_CASE("Unrolling ends once a rule has grown large") {
  std::string loops;
  for (int n = 0; n < 100; ++n) loops += "for i in 1..50 do for j in 1..50 do v = v * b + j; end end ";
  const passes::Body body = flattened("var v = b; " + loops + "a <= v;");
  CHECK(count_of(body, Op::Loop) > 150);
  CHECK(body.code.size() < 50'000);
}

TEST_CASE("Branches become selections, with one store for each field") {
  const passes::Body body = flattened("if b > 5 then a <= b; elif b > 2 then a <= b * b; else a <= -b; end");
  CHECK(count_of(body, Op::If) == 0);
  CHECK(count_of(body, Op::Select) == 2);
  CHECK(count_of(body, Op::Store) == 1);
}

TEST_CASE("A branch stays around a link write") {
  const passes::Body body = flattened("if b > 5 then self[1, 0].a += 1; end");
  CHECK(count_of(body, Op::If) == 1);
  CHECK(count_of(body, Op::LinkWrite) == 1);
}

TEST_CASE("Equal values are computed once, and unused ones never") {
  const passes::Body body =
      flattened("let unused = self[0, 1].b * b; a <= (self[1, 0].b * b) + (b * self[1, 0].b) * (3 - 2);");
  CHECK(count_of(body, Op::LoadNear) == 2);
  CHECK(count_of(body, Op::Multiply) == 1);
}

TEST_CASE("Life is 8 gates on one plane, several steps a pass") {
  const Schedule schedule = fastest(shipped_unit("life"), GENERATE(Target::Cuda, Target::Cpu));
  CHECK(only_chain(schedule).inner.count(Node::Kind::Gate) == 8);
  CHECK(only_chain(schedule).policy.depth >= 4);
  CHECK(schedule.storage[0].kind == Storage::Kind::Planes);
  CHECK(schedule.storage[0].bits == 1);
  // The population is counted on the plane too.
  CHECK(schedule.rules.back().bit_fold.has_value());
}

TEST_CASE("Retiming keeps two rows of a five-point stencil") {
  const strategy::Stencil stencil = only_chain(fastest(shipped_unit("heat"))).inner;
  CHECK(stencil.kept_words == 2);
  CHECK(stencil.count(Node::Kind::Input) == 1);
  CHECK(stencil.count(Node::Kind::Operation) == 5);
  CHECK(stencil.side == 1);
  CHECK(stencil.before + stencil.lag == 2);
}

TEST_CASE("Each shipped rule gets its strategy") {
  const std::pair<std::string, std::string> planes = {"bit-planes", "bit-planes"},
                                            streamed = {"streamed", "general"},
                                            exchanges = {"exchanges", "general"},
                                            general = {"general", "general"};
  // On a GPU, and on the CPU.
  const std::map<std::string, std::pair<std::string, std::string>> expected = {
      {"ants", general},
      {"bitonic_merge", exchanges},
      {"bitonic_sort", exchanges},
      {"components", {"general general", "general general"}},
      {"critters", planes},
      {"diffusion", planes},
      {"diffusion_local", planes},
      {"elementary", planes},
      {"fft", exchanges},
      {"gray_scott", streamed},
      {"heat", streamed},
      {"heat3d", streamed},
      {"ising", {"bit-planes bit-planes", "bit-planes bit-planes"}},
      {"jacobi", general},
      {"lattice_boltzmann", general},
      {"lattice_gas", planes},
      {"lattice_gas_3d", general},
      {"taylor_green", general},
      {"flood", {"streamed streamed", "general general"}},
      {"neural", {"general general", "general general"}},
      {"potts", {"bit-planes bit-planes", "bit-planes bit-planes"}},
      {"susceptibility", {"bit-planes bit-planes", "bit-planes bit-planes"}},

      {"lenia", general},
      {"life", planes},
      {"life_von_neumann", planes},
      {"nbody", {"general general", "general general"}},
      {"prefix_sum", general},
      {"sandpile", streamed},
      {"traffic", planes},
      {"wireworld", planes},
  };
  for (const auto& entry : std::filesystem::directory_iterator("rules")) {
    // Multigrid has over twenty foreaches, and which of them stream is a close call.
    if (entry.is_directory() || entry.path().stem() == "multigrid") continue;
    const std::string name = entry.path().stem();
    CAPTURE(name);
    REQUIRE(expected.contains(name));
    const ir::Unit unit = shipped_unit(name);
    CHECK(strategies_in(fastest(unit, Target::Cuda)) == expected.at(name).first);
    CHECK(strategies_in(fastest(unit, Target::Cpu)) == expected.at(name).second);
  }
}

TEST_CASE("Other rules of the same kinds get the same strategies") {
  struct Example {
    std::string strategy, declarations, body;
  };
  const Example examples[] = {
      {"bit-planes", "grid g[1001, 77] boundary fixed of a: bool; end",
       "a <= count(c in moore: c.a) in [3, 6] or (a and count(c in moore: c.a) == 2);"},
      {"bit-planes", "enum E = (off, on, dying); grid g[99, 99] boundary mirror of s: E; end",
       "s <= s == on ? dying : s == off and count(c in moore: c.s == on) == 2 ? on : off;"},
      {"bit-planes", "parameter p = 0.7; grid g[500] of wet: bool; end",
       "wet <= (self[-1].wet or wet) and chance(p);"},
      {"bit-planes", "grid g[90, 90] hexagonal of ice: bool; end",
       "ice <= ice or count(c in hex: c.ice) == 1;"},
      {"bit-planes", "grid g[33, 34, 35] boundary clamp of a: bool; end",
       "a <= count(c in von_neumann: c.a) >= 3;"},
      {"bit-planes", "grid g[64, 64] of a: bool; way: u2; end",
       "a <= self[von_neumann[way]].a; way <= random(4);"},
      {"bit-planes", "grid g[64, 64] of a: bool; end",
       "a <= (x + y + generation) % 2 == 0 ? self[1, 0].a : self[-1, 0].a;"},
      {"bit-planes", "parameter n = 3; parameter least = 3; grid g[99, 99] boundary mirror of s: u4; end",
       "if count(c in moore: c.s == (s + 1) % n) >= least then s <= (s + 1) % n; end"},
      {"bit-planes", "parameter r = 9; grid g[999, 999] of a: bool; end",
       "a <= x * x + y * y < r * r ? not a : self[1, 0].a;"},
      {"bit-planes", "grid g[99, 99] boundary fixed of n: int = 9; end",
       "if n >= 4 then n <= n - 4; for c in von_neumann do c.n += 1; end end"},
      {"bit-planes", "grid g[99, 99] of kind: u2; end",
       "if kind != 0 and self[0, 1].kind == 0 then self[0, 1].kind <= kind; kind <= 0; end"},
      {"streamed", "grid g[1001, 77] boundary fixed of u: f32; old: f32; end",
       "u <= sum(c in von_neumann: c.u) * 0.5 - old; old <= u;"},
      {"streamed", "grid g[99, 99, 99] of u: f32; end", "u <= (u + sum(c in moore: c.u)) / 27;"},
      {"streamed", "grid g[1001] boundary clamp of u: f64; end", "u <= u - 0.3 * (u - self[-1].u);"},
      {"streamed", "grid g[99, 99] boundary mirror of far: i32 = 1_000_000; end",
       "far <= min(far, 1 + min(c in von_neumann: c.far));"},
      {"exchanges", "grid g[4096] of v: i32; end",
       "let d = 1 << generation; v <= (x & d) == 0 ? v + g[x ^ d].v : g[x ^ d].v - v;"},
      {"exchanges", "grid g[4096] of v: i32; end",
       "let d = 1 << generation; if (x & d) == 0 then v <= v + self[d].v; else v <= self[-d].v - v; end"},
      {"exchanges", "grid g[4096] boundary fixed of v: f32; end",
       "let d = 1 << generation; v <= v + self[bit(x, generation) ? -d : d].v;"},
      {"exchanges", "grid g[4096, 3] of v: f64; end", "v <= max(v, g[x ^ (1 << generation), y].v);"},
  };
  for (const auto& [expected, declarations, body] : examples) {
    CAPTURE(declarations, body);
    const ir::Unit unit = unit_with_rule(declarations, body);
    CHECK(strategies_in(fastest(unit, Target::Cuda)) == expected);
    CHECK(strategies_in(fastest(unit, Target::Cpu)) == (expected == "bit-planes" ? expected : "general"));
    CHECK(strategies_in(strategy::choose(unit, Target::Cuda, true).at(0)) == "general");
  }
}

TEST_CASE("A refusal names the line to change") {
  struct Example {
    std::string strategy, statement, reason;
  };
  const Example examples[] = {
      {"bit-planes", "let m = u > 0;", "'u' is f32"},
      {"bit-planes", "let m = g[y, x].a;", "not one of a few fixed offsets"},
      {"bit-planes", "let m = other[x].a;", "reads a grid of other extents"},
      {"bit-planes", "let m = a; g[y, x].a |= a;", "writes through a link"},
      {"bit-planes", "let m = any(k in 1..n: a and k == 7);", "too long to unroll"},
      {"bit-planes", "let m = table[int(a)];", "an array that changes"},
      {"bit-planes", "let m = random(100) < 30;", "this draw takes whole words"},
      {"streamed", "let m = g[y, x].u > 0;", "not one of a few fixed offsets"},
      {"exchanges", "let m = self[1, 0].a != g[y, x].a;", "not of the form x ^ d"},
      {"exchanges", "let m = g[x ^ int(u), y].a;", "one d for all cells"},
      {"exchanges", "let m = (x & n) == 0 ? self[-n, 0].a : self[n, 0].a;", "one d for all cells"},
      {"exchanges", "let m = (x & 1) == 0 ? self[n, 0].a : self[-n, 0].a;", "one d for all cells"},
  };
  for (const auto& [name, statement, reason] : examples) {
    CAPTURE(name, statement);
    const ir::Unit unit = unit_with_rule(
        "parameter n = 9; central table: bool[2]; grid g[64, 64] of a: bool; u: f32; end "
        "grid other[64] of a: bool; end",
        formatted("let own = a;\n{}\na <= own != m;", statement));
    const auto refusals = strategy::choose(unit, Target::Cuda, false).back().rules[0].refusals;
    const std::map<std::string, strategy::Refusal> by_name(refusals.begin(), refusals.end());
    REQUIRE(by_name.contains(name));
    CAPTURE(by_name.at(name).reason);
    CHECK(by_name.at(name).line == 4);
    CHECK(contains(by_name.at(name).reason, reason));
  }
}

TEST_CASE("A rule that is its own mirror image takes several steps a pass from reflected loads") {
  const auto is_deep = [](const std::string& boundary, const std::string& value) {
    const strategy::StripChain chain = only_chain(fastest(unit_with_rule(
        formatted("grid g[99, 99] boundary {} of a: bool; end", boundary), formatted("a <= {};", value))));
    return chain.reflects_loads && chain.policy.depth > 1;
  };
  CHECK(is_deep("clamp", "count(c in moore: c.a) in 3..5"));
  CHECK(is_deep("mirror", "self[-2, 0].a != self[2, 0].a"));
  CHECK(is_deep("mirror", "2 * a - self[-1, 0].a - self[1, 0].a > 0"));
  CHECK(is_deep("mirror, wrap", "(self[-1, 0].a or self[0, 1].a or self[1, 0].a) != (y % 2 == 0)"));
  CHECK(!is_deep("clamp", "self[-2, 0].a != self[2, 0].a"));
  CHECK(!is_deep("mirror", "self[-1, 0].a - self[1, 0].a > 0"));
  CHECK(!is_deep("mirror", "self[-1, 0].a or self[0, 1].a or self[1, 0].a"));
  CHECK(!is_deep("mirror", "self[-1, -1].a != self[1, 1].a"));
  CHECK(!is_deep("mirror", "(self[-1, 0].a or self[1, 0].a) != (x % 2 == 0)"));
  CHECK(!is_deep("mirror", "(self[0, -1].a or self[0, 1].a) != (y % 2 == 0)"));
  CHECK(!is_deep("mirror", "(self[-1, 0].a or self[1, 0].a) != chance(0.5)"));
}

TEST_CASE("Any other rule's loads reflect only where selections would allow no second step in a pass") {
  const auto chain = [](int radius) {
    return only_chain(fastest(
        unit_with_rule("grid g[99, 99] boundary mirror of a: bool; end",
                       formatted("a <= count(c in moore({}): c.a) in 3..5 and self[1, 0].a;", radius))));
  };
  const strategy::StripChain near = chain(1), far = chain(5);
  CHECK((!near.reflects_loads && near.policy.depth > 1));
  CHECK((far.reflects_loads && far.policy.depth == 1));
  CHECK(far.border.count(Node::Kind::Gate) == far.inner.count(Node::Kind::Gate));
}

TEST_CASE("A step of many chains gives up speed to bound its code") {
  // How many stay resident on small grids, and how many have the least code.
  const auto forms = [](int count) {
    std::string step;
    for (int n = 0; n < count; ++n)
      step += "foreach g do a <= count(c in moore: c.a) in 2..3; end if g[0, 0].a then stop; end ";
    const Schedule schedule =
        fastest(unit_from(formatted("grid g[99, 99] of a: bool; end step do {} end", step)));
    const auto chains = schedule.chains<strategy::StripChain>();
    return std::pair(std::ranges::count_if(chains, [](const auto* chain) { return chain->policy.resident; }),
                     std::ranges::count(chains, true, &strategy::StripChain::minimal_code));
  };
  CHECK(forms(2).first == 2);
  CHECK(forms(12).first < 6);
  CHECK(forms(12).second == 0);
  CHECK(forms(24).second >= 12);
}

TEST_CASE("A wide term of x and y takes the fewest hidden planes, unless it can change") {
  const auto hidden_planes = [](const std::string& term) {
    const Schedule schedule = fastest(unit_with_rule("parameter n = 900; grid g[n, n] of a: u4; end",
                                                     formatted("a <= self[1, 0].a ^ ({});", term)));
    int planes = 0;
    for (std::size_t field = 1; field < schedule.storage.size(); ++field)
      planes += schedule.storage[field].bits;
    return planes;
  };
  CHECK(hidden_planes("x < y ? 13 : 2") == 1);
  CHECK(hidden_planes("x * y < n and x + y > 7 and y != 2 * x") == 1);
  CHECK(hidden_planes("x * y div 7 % 4") == 2);
  CHECK(hidden_planes("(x + y) % 2") == 0);
  CHECK(hidden_planes("x * y < generation") == 0);
  CHECK(hidden_planes("x * y < n * int(loaded(g.a))") == 0);
}

TEST_CASE("In one dimension, no step on planes computes a fixed term of x") {
  const auto columns = [](const ir::Unit& unit) {
    return only_chain(fastest(unit)).inner.count(Node::Kind::Column);
  };
  for (const std::string extent : {"n", "900"})
    CHECK(columns(unit_with_rule(formatted("parameter n = 900; grid g[{}] of a: bool; end", extent),
                                 "a <= self[1].a != (x % 10 == 0 or (x + generation) % 2 == 0);")) == 0);
  // Its seven writers are compared in 21 pairs, at six distances.
  const ir::Unit traffic = shipped_unit("traffic");
  CHECK(columns(traffic) == 0);
  CHECK(fastest(traffic).storage.size() == traffic.program.fields.size() + 6);
}

TEST_CASE("On a torus, each form of a step on planes has its own kernel") {
  const auto has_seam_kernel = [](const std::string& boundary) {
    const ir::Unit unit =
        unit_with_rule(formatted("parameter n = 900; grid g[n, n] boundary {} of a: bool; end", boundary),
                       "a <= count(c in moore: c.a) == 3 or chance(0.3);");
    return only_chain(fastest(unit)).policy.ragged_unroll > 0;
  };
  CHECK(has_seam_kernel("wrap"));
  CHECK_FALSE(has_seam_kernel("wrap, fixed"));
  CHECK_FALSE(has_seam_kernel("fixed"));
}

TEST_CASE("The general strategy looks the lattice gas's collisions up, and packs its links") {
  const Schedule schedule = strategy::choose(shipped_unit("lattice_gas"), Target::Cuda, true).at(0);
  CHECK(std::ranges::any_of(schedule.context.program.variables,
                            [](const Variable& table) { return table.values.size() == 512; }));
  const strategy::ByteRule& rule = schedule.rules.at(2).on_bytes.value();
  CHECK(rule.windows.size() == 4);
  CHECK(count_of(rule.body, Op::Popcount) == 0);
  CHECK(count_of(rule.body, Op::Load) == 0);
}

TEST_CASE("Bytes are not packed beside a field on bit planes") {
  const Schedule schedule = strategy::choose(unit_from(R"(
    grid counts[8, 8] boundary wrap, fixed of n: u8; end
    grid phases[8, 8] boundary mirror of phase: u2 = 1; end
    central modulus: int = 5;
    step do
      modulus = 3 + generation % 200;
      foreach phases do phase <= phase + x % 3; end
      foreach counts do n <= (n + phases[x + 1, y].phase) % modulus; end
    end)"),
                                             Target::Cuda, false)
                                .at(0);
  REQUIRE(schedule.storage.at(1).kind == Storage::Kind::Planes);
  REQUIRE(schedule.rules.at(1).strategy == strategy::general);
  CHECK(!schedule.rules.at(1).on_bytes);
}

TEST_CASE("The general strategy leaves a function with few results to the host") {
  const Schedule schedule =
      strategy::choose(shipped_unit("ising"), GENERATE(Target::Cuda, Target::Cpu), true).at(0);
  const passes::Body& body = schedule.rules.at(1).body;
  CHECK(count_of(body, Op::Exp) == 5);
  for (Value at{0}; at.index < body.code.size(); ++at.index)
    if (body[at].op == Op::Exp) CHECK(body.of(at).is_uniform());
}

TEST_CASE("Foreaches share a pass unless the step looks at the grid between them") {
  const auto chains = [](const std::string& between) {
    return fastest(unit_from(formatted("central n: int; grid g[64] of a: bool; end step do "
                                       "foreach g do a <= a != self[1].a; end {} "
                                       "foreach g do a <= a != self[-1].a; end end",
                                       between)))
        .groups.size();
  };
  CHECK(chains("") == 1);
  CHECK(chains("if generation > 2 then n += 1; end") == 1);
  CHECK(chains("n = count(c in g: c.a);") == 2);
  CHECK(chains("n = int(g[3].a);") == 2);
  CHECK(chains("if generation > 2 then stop; end") == 2);
}

TEST_CASE("A step may run ahead only where folds and reads decide nothing but when to stop") {
  const auto ahead = [](const std::string& rest) {
    return strategy::step_ahead(
        unit_from(formatted("central n: int; central m: int; grid g[64] of a: int; end step do foreach g do "
                            "a <= a + m; end {} end",
                            rest)));
  };
  const auto stops = [&](const std::string& rest) {
    return std::ranges::count(ahead(rest).value().instructions, Op::Stop, &Instruction::op);
  };
  CHECK(stops("if any(c in g: c.a > 9) then stop; end") == 0);
  CHECK(stops("n += sum(c in g: c.a); if n > 9 then stop; end") == 0);
  CHECK(stops("if g[generation].a > 9 then stop; end") == 0);
  CHECK(stops("if generation > 9 then stop; end") == 1);
  for (const std::string rest : {
           "m = sum(c in g: c.a);",
           "m = n; n = sum(c in g: c.a);",
           "if any(c in g: c.a > 9) then m = 1; end",
           "if any(c in g: c.a > 9) then foreach g do a <= 0; end end",
           "while any(c in g: c.a > 9) do foreach g do a <= a - 1; end end",
           "for k in 1..count(c in g: c.a > 9) do foreach g do a <= k; end end",
           "m = g[0].a;",
           "n = g[g[0].a].a;",
           "if any(c in g: c.a > 9) then n = g[0].a; end",
       }) {
    CAPTURE(rest);
    CHECK(!ahead(rest));
  }
}

}  // namespace
}  // namespace gcac::testing
