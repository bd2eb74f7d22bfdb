// emit, explain, --check and build, through the real program.

#include <filesystem>

#include "runtime/jit/compile.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {
namespace {

constexpr std::string_view drift = R"(// Cells drift to the left.
program drift;
parameter width = 40;
parameter height = 3;
parameter density = 0.5;
grid g[width, height] of on: bool; end
init do foreach g do on <= chance(density); end end
step do foreach g do on <= self[1, 0].on; end end
observe positions = sum(c in g: c.on ? c.x : 0);
)";

std::string printed_by(const Outcome& outcome) {
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

// Runs a program as on a machine with no compiler and no cache.
Outcome on_bare_machine(const Scratch& scratch, std::vector<std::string> command) {
  command.insert(command.begin(), {"env", "-i", "PATH=", "GCAC_CACHE=" + scratch.path("cache")});
  return execute(command);
}

TEST_CASE("Emitted source compiles by itself") {
  const Scratch scratch;
  const std::string rule = scratch.write("drift.rule", drift), object = scratch.path("drift.o");
  const auto emitted = [&](const std::string& target) {
    return printed_by(gcac({"emit", rule, "--target", target}));
  };
  printed_by(execute({jit::describe_cpp_compiler().command, "-std=c++20", "-ffp-contract=off", "-c",
                      scratch.write("drift.cpp", emitted("cpp")), "-o", object}));
  CHECK(contains(scratch.read("drift.o"), "_on_line_8"));
  // The same tokens, so a cached module would have the old lines.
  CHECK(contains(
      printed_by(gcac({"emit", scratch.write("lower.rule", "\n" + std::string(drift)), "--target", "cpp"})),
      "_on_line_9"));
  const std::string kernels = printed_by(gcac({"emit", "life", "--kernels"}));
  CHECK(kernels.starts_with("namespace gcac::kernels {"));
  CHECK(printed_by(gcac({"emit", "life"})).ends_with(kernels));
  CHECK(contains(kernels, "using Border = Inner;"));
  CHECK(contains(kernels, ");  // (west_9 ^ alive_0) ^ east_10\n"));
  CHECK(emitted("rule") == drift);
  CHECK(contains(emitted("ir"), "density"));
}

TEST_CASE("Emitted CUDA compiles by itself", "[nvcc]") {
  const Scratch scratch;
  const std::string source =
      printed_by(gcac({"emit", scratch.write("drift.rule", drift), "--target", "cuda"}));
  printed_by(execute({"nvcc", "-std=c++20", "--fmad=false", "-cubin", scratch.write("drift.cu", source), "-o",
                      scratch.path("drift.cubin")}));
  CHECK(contains(scratch.read("drift.cubin"), "_on_line_8"));
}

TEST_CASE("So does that of each kind of kernel", "[nvcc]") {
  const std::string rule =
      GENERATE("heat3d", "fft", "lenia", "nbody", "ants", "tools/gcac-benchmark/everyday/growth.rule");
  CAPTURE(rule);
  const Scratch scratch;
  const std::string source = printed_by(gcac({"emit", rule, "--target", "cuda"}));
  printed_by(execute({"nvcc", "-std=c++20", "--fmad=false", "-ptx", scratch.write("rule.cu", source), "-o",
                      scratch.path("rule.ptx")}));
  CHECK(contains(scratch.read("rule.ptx"), ".entry"));
}

TEST_CASE("explain tells the strategy, its cost, the memory, and what ruled out a faster one") {
  const std::string life = printed_by(gcac({"explain", "life", "--backend", "cuda", "--size", "8192x8192"}));
  CHECK(contains(life, "foreach world: bit-planes\n  8 gates for 32 cells"));
  CHECK(contains(life, "grid world, 8192x8192:\n  alive: 1 bit plane\nmemory: 16.8 MB\n"));
  CHECK(contains(printed_by(gcac({"explain", "life", "--strategy", "general"})), "alive: 1 byte a cell"));

  const Scratch scratch;
  const std::string rule = scratch.write("flip.rule",
                                         "program flip; grid g[9, 9] of on: bool; end\n"
                                         "step do foreach g do\n"
                                         "  on <= g[y, x].on;\n"
                                         "end end\n");
  const std::string flip = printed_by(gcac({"explain", rule, "--backend", "cpu"}));
  CHECK(contains(flip, "flip.rule:2: foreach g: general\n"));
  CHECK(contains(flip, "  not bit-planes: line 3: this link is not one of a few fixed offsets\n"));

  const std::string merge = printed_by(gcac({"explain", "bitonic_merge", "--backend", "cuda"}));
  const std::size_t second_plan = merge.find("If a loaded file");
  REQUIRE(second_plan != merge.npos);
  CHECK(contains(merge.substr(0, second_plan), "pointer: one value for all cells"));
  CHECK(contains(merge.substr(second_plan), "pointer: 4 bytes a cell"));
}

TEST_CASE("explain counts the trips that a run's loops take") {
  const Scratch scratch;
  const auto operations = [&](const std::string& sum, const std::string& size) {
    const std::string text = printed_by(gcac(
        {"explain",
         scratch.write(
             "p.rule",
             formatted(
                 "program p; parameter width = 8; parameter height = 8; grid g[width, height] of u: f32; end "
                 "step do foreach g do u <= {}; end end",
                 sum)),
         "--backend", "cpu", "--size", size}));
    return std::stod(text.substr(text.find("about ") + 6));
  };
  // A load and an addition for each of the disc's 708 cells.
  CHECK(operations("sum(c in disk(15): c.u)", "64x64") == Approx(2 * 708).epsilon(0.01));
  const std::string row = "sum(k in 0..width - 1: g[k, y].u * u)";
  CHECK(operations(row, "30000x2") == Approx(10 * operations(row, "3000x2")).epsilon(0.01));
}

TEST_CASE("explain names every obstacle, and covers folds, parameters and the rate") {
  const Scratch scratch;
  const auto explained = [&](const std::string& rule, const std::string& q) {
    const std::string file =
        scratch.write("p.rule", formatted(R"(program p; parameter q = 3; central seen: int;
grid g[8192, 8192] of n: int; end
step do foreach g do {} end
  seen = count(c in g: c.n == 1);
end
observe total = sum(c in g: c.n);)",
                                          rule));
    return printed_by(gcac({"explain", file, "--backend", "cuda", "-p", "q=" + q}));
  };
  const std::string cyclic = explained("n <= (self[1, 0].n + 1) % q;", "12");
  CHECK(contains(cyclic, "p.rule:4: fold over g: in the pass of the foreach on line 3\n"));
  CHECK(contains(cyclic, "p.rule:6: fold over g in an observation: bit-planes\n"));
  CHECK(contains(cyclic, "  n: 4 bit planes\n"));
  CHECK(contains(cyclic, "compiled for q = 12\nestimate: "));
  // The type is no obstacle, since the range is known.
  const std::string drawing = explained("n <= normal() > 0;", "3");
  CHECK(contains(drawing.substr(0, drawing.find("grid g")),
                 "not bit-planes: line 3: this draw takes whole words"));
  const std::string both = explained("n <= n + (normal() > 0);", "3");
  CHECK(contains(both, "'n' is int with no bound that gcac can prove"));
  CHECK(contains(both, "    and line 3: this draw takes whole words"));
}

TEST_CASE("--check reports each clamped index, zero divisor and wrapping store once") {
  const Scratch scratch;
  const std::string rule = scratch.write("slips.rule", R"(program slips; const table = [5, 6, 7];
grid g[4] of a: int; b: int; small: u2; end
step do foreach g do
  a <= table[x];
  b <= 7 div (x - 2);
  small <= x + generation;
end end
observe total = sum(c in g: c.a + c.b + c.small);
)");
  const Outcome checked = gcac({"run", rule, "--check", "--steps", "3", "-q"});
  CHECK(printed_by(checked) == printed_by(gcac({"run", rule, "--backend", "interp", "--steps", "3"})));
  CHECK(checked.err ==
        rule + ":5: warning: a division by zero, first in cell (2), in generation 0\n" + rule +
            ":4: warning: index 3 is clamped to 0..2, first in cell (3), in generation 0\n" + rule +
            ":6: warning: 4 wraps as it is stored in u2, first in cell (3), in generation 1\n");
}

TEST_CASE("A run that ends with NaN or an infinity says where, and --check finds the first") {
  const Scratch scratch;
  const std::string rule = scratch.write("blow.rule", R"(program blow;
grid g[4, 3] of fine: f32; u: f64[2]; end grid h[5] of v: f32; end
step do foreach g do
  u[1] <= generation == 1 and x >= 2 and y == 1 ? sqrt(-1.0 - x) : u[1];
end foreach h do
  v <= 1 / f32(x - 3);
end end
)");
  for (const char* backend : {"interp", "cpu"}) {
    const Outcome ended = gcac({"run", rule, "--backend", backend, "--steps", "3", "-q"});
    const std::string& warnings = ended.err;
    CHECK(ended.status == 0);
    CHECK(!contains(warnings, "fine"));
    CHECK(contains(warnings, "field g.u holds NaN at generation 3, first in cell (2, 1)"));
    CHECK(contains(warnings, "field h.v holds an infinity at generation 3, first in cell (3)"));
    CHECK(gcac({"run", rule, "--backend", backend, "--steps", "0", "-q"}).err.empty());
  }
  CHECK(contains(gcac({"run", rule, "--check", "--steps", "3", "-q"}).err,
                 ":4: warning: NaN is stored in 'u', first in cell (2, 1), in generation 1\n"));
}

TEST_CASE("A standalone executable needs nothing else") {
  const Scratch scratch;
  const std::string rule = scratch.write("drift.rule", drift), program = scratch.path("drift");
  printed_by(gcac({"build", rule, "--gpus", "none", "-o", program}));

  CHECK(printed_by(on_bare_machine(scratch, {program, "--size", "301x7", "-p", "density=0.2", "--seed", "3",
                                             "--steps", "21", "--every", "10"})) ==
        printed_by(gcac({"run", rule, "--size", "301x7", "-p", "density=0.2", "--seed", "3", "--steps", "21",
                         "--every", "10"})));
  // Three cells at x = 0, 1 and 2 move five to the left, around a row of 10.
  const std::string pattern = scratch.write("three.rle", "x = 10, y = 1\n3o!\n");
  CHECK(printed_by(on_bare_machine(scratch, {program, "-i", pattern, "--size", "10x1", "--steps", "5"})) ==
        "generation,positions\n5,18\n");
  CHECK(!std::filesystem::exists(scratch.path("cache")));

  const std::string help = printed_by(execute({program, "--help"}));
  for (const char* part : {"Cells drift to the left.", "density", "--steps"}) CHECK(contains(help, part));
  CHECK(execute({program, "-D", "a=1"}).status == 2);
  CHECK(execute({program, "--backend", "cuda"}).status == 3);
}

TEST_CASE("A hidden plane survives the cache and a standalone executable") {
  const Scratch scratch;
  const std::string rule = scratch.write("disc.rule", R"(program disc;
grid g[300, 200] of on: bool; end
step do foreach g do on <= not self[1, 0].on and (x - 100) * (x - 100) + (y - 90) * (y - 90) <= 25; end end
observe lit = count(c in g: c.on);
)");
  REQUIRE(contains(printed_by(gcac({"explain", rule, "--backend", "cpu"})), "term of position"));
  printed_by(gcac({"build", rule, "--gpus", "none", "-o", scratch.path("disc")}));
  // Gauss's count of the lattice points within a radius of 5.
  CHECK(printed_by(execute({scratch.path("disc"), "--steps", "1"})) == "generation,lit\n1,81\n");
}

TEST_CASE("A failed build leaves the old executable") {
  const Scratch scratch;
  std::filesystem::create_directory(scratch.path("bin"));
  const std::string rule = scratch.write("drift.rule", drift), program = scratch.write("bin/drift", "old");
  CHECK(gcac({"build", scratch.write("bad.rule", "program bad; step do oops end"), "-o", program}).status ==
        1);
  CHECK(gcac({"build", rule, "--gpus", "1", "-o", program}).status != 0);
  CHECK(on_bare_machine(scratch, {built("gcac"), "build", rule, "--gpus", "none", "-o", program}).status ==
        3);
  CHECK(scratch.read("bin/drift") == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.path("bin")), {}) == 1);
}

}  // namespace
}  // namespace gcac::testing
