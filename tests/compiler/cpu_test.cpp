// How the CPU shares work out and orders it, and what its vectors compute.

#include <algorithm>
#include <atomic>

#include "compiler/codegen/compile.hpp"
#include "compiler/interp/interpreter.hpp"
#include "runtime/core/simulation.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/jit/compile.hpp"
#include "tests/compiler/units.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {
namespace {

// Two copies of a grid, in which each line holds the number of passes that it has had.
class PassCounts {
 public:
  explicit PassCounts(const cpu::Lines& lines) : lines_(lines), counts_(2 * lines.count()) {}

  void take(int pass, std::int64_t line) {
    const auto& [across, along, bytes] = lines_;
    for (std::int64_t dz = -along.reach; dz <= along.reach; ++dz)
      for (std::int64_t dy = -across.reach; dy <= across.reach; ++dy) {
        const std::int64_t slice = (line / across.length + dz + along.length) % along.length;
        faults_ += at(pass, slice * across.length + (line + dy + across.length) % across.length) != pass;
      }
    faults_ += at(pass + 1, line).exchange(pass + 1) == pass + 1;
  }

  std::int64_t faults_after(int passes) {
    for (std::int64_t line = 0; line < lines_.count(); ++line) faults_ += at(passes, line) != passes;
    return faults_;
  }

 private:
  std::atomic<int>& at(int pass, std::int64_t line) { return counts_.at(2 * line + pass % 2); }

  cpu::Lines lines_;
  std::vector<std::atomic<int>> counts_;
  std::atomic<std::int64_t> faults_ = 0;
};

// The first field, after `init` and some steps.
std::vector<std::byte> cells_after(const ir::Unit& unit, const EngineFactory& make, std::int64_t steps,
                                   bool one_by_one) {
  Simulation simulation(unit.program, configure(unit.program, {}, 7), make);
  simulation.initialise();
  for (std::int64_t step = one_by_one ? 1 : steps; step <= steps; ++step) {
    simulation.advance(step);
    if (one_by_one) simulation.engine().finish();
  }
  const Field& field = unit.program.fields[0];
  const auto [width, height, depth] = simulation.state().extents(unit.program[field.grid]);
  std::vector<std::byte> cells(width * height * depth * field.cell_bytes());
  simulation.read({0}, 0, cells);
  return cells;
}

EngineFactory on_threads(const Module& module, int threads, const std::string& march = "native") {
  return [&module, threads, march](const State& state) {
    const auto image = [&module, march](std::size_t plan) {
      return jit::compile_cpp(module.plans[plan].source, march);
    };
    return make_engine(module, open_cpu(threads), image, state);
  };
}

TEST_CASE("A wavefront gives each pass the lines that the one before it left") {
  const cpu::Lines lines = GENERATE(values<cpu::Lines>({{{1, 1}, {1001, 1}, 100},
                                                        {{1, 1}, {301, 3}, 40'000},
                                                        {{1, 1}, {30, 1}, 40'000},
                                                        {{7, 2}, {50, 2}, 1000},
                                                        {{101, 1}, {43, 1}, 9000},
                                                        {{130, 2}, {19, 1}, 2000}}));
  const int threads = GENERATE(1, 3);
  const cpu::Wavefront wavefront(lines, threads, 1 << 20);
  REQUIRE(wavefront.most_passes() > 2);
  const int passes = GENERATE_COPY(2, wavefront.most_passes());
  CAPTURE(lines.across.length, lines.along.length, threads, passes);
  PassCounts counts(lines);
  wavefront.run(passes, [&](int pass, std::int64_t first, std::int64_t last) {
    for (std::int64_t line = first; line < last; ++line) counts.take(pass, line);
  });
  CHECK(counts.faults_after(passes) == 0);
}

TEST_CASE("Only a rule that stays near its own cell may join a wavefront") {
  const auto locality = [](const std::string& body) {
    const ir::Unit unit =
        unit_with_rule("grid g[64, 64] of u: f32; way: u2; end grid h[9] of v: f32; end", body);
    return codegen::compile(unit, Target::Cpu, true).plans[0].rules[0].locality;
  };
  CHECK(locality("u <= self[2, -3].u + h[y].v;").value().reach == Coordinates{2, 3, 0});
  CHECK(locality("u <= self[0, way].u;").value().reach == Coordinates{0, 3, 0});
  for (const std::string body : {"u <= g[y, x].u;", "u <= g[x, 0].u;", "self[1, 0].way |= way;"})
    CHECK(!locality(body));
}

TEST_CASE("Steps in a wavefront give what they give one at a time") {
  const auto [grid, link] =
      GENERATE(table<std::string, std::string>({{"g[266241]", "self[-5]"},
                                                {"g[1001, 333] boundary wrap, mirror", "self[1, -2]"},
                                                {"g[300, 301, 29]", "self[0, 1, -1]"}}));
  CAPTURE(grid);
  const ir::Unit unit = unit_from(formatted(
      "grid {} of u: f32; v: f32; end init do foreach g do u <= uniform(); end end step do "
      "foreach g do v <= sum(c in von_neumann: c.u) / 7; end foreach g do u <= u / 3 + {}.v; end end",
      grid, link));
  const Module module = codegen::compile(unit, Target::Cpu);
  const std::vector<std::byte> expected = cells_after(unit, on_threads(module, 1), 9, true);
  for (const int threads : {1, 2})
    CHECK((cells_after(unit, on_threads(module, threads), 9, false) == expected));
}

TEST_CASE("Vectors of every width draw the interpreter's bits") {
  const ir::Unit unit = unit_from(
      "grid g[2048, 3] of s: u2; end init do foreach g do s <= chance(0.7) ? random(4) : chance(x / 2048); "
      "end end "
      "step do foreach g do s <= chance(0.3) ? self[1, 0].s : self[-1, 1].s ^ random(2); end end");
  const Module module = codegen::compile(unit, Target::Cpu);
  REQUIRE(module.plans[0].storage[0].kind == Storage::Kind::Planes);
  const std::vector<std::byte> expected = cells_after(
      unit, [&](const State& state) { return interp::make_interpreter(unit, state); }, 9, false);
  for (const cpu::Level& level : cpu::levels())
    if (cpu::runs(level.march) && !level.march.ends_with("v2")) {
      CAPTURE(level.march);
      CHECK((cells_after(unit, on_threads(module, 1, std::string(level.march)), 9, false) == expected));
    }
}

TEST_CASE("Vectors of every width compute the interpreter's bits") {
  const ir::Unit unit = unit_from(
      "grid g[75, 4] boundary mirror, fixed of u: f32; v: f64; s: u8; n: int; end "
      "init do foreach g do u <= normal(); v <= uniform(); s <= random(256); n <= x * 0x12345678987 - 99; "
      "end end "
      "step do foreach g do s <= min(self[1, 0].s, self[-2, 1].s) ^ popcount(s) ^ s div 3; end "
      "foreach g do u <= sin(1e6 * u) + pow(abs(u), 0.3) - tanh(sum(c in disk(7): c.u)) + atan2(u, log(s)) + "
      "count(c in moore(2): chance(c.u) and random(3) == 1) / 9; end "
      "foreach g do v <= tan(v) - round(v) + exp(-sqrt(abs(u))); n <= n % (s - 9) + floor(1e17 * u) + g[s, "
      "y].n; end end");
  const Module module = codegen::compile(unit, Target::Cpu, true);
  const std::vector<std::byte> expected = cells_after(
      unit, [&](const State& state) { return interp::make_interpreter(unit, state); }, 2, false);
  for (const cpu::Level& level : cpu::levels())
    if (cpu::runs(level.march)) {
      CAPTURE(level.march);
      CHECK((cells_after(unit, on_threads(module, 1, std::string(level.march)), 2, false) == expected));
    }
}

TEST_CASE("For AArch64, bit planes, draws and reals compile to NEON", "[clang]") {
  const ir::Unit unit = unit_from(
      "grid g[64, 64] of a: bool; end grid h[64, 64] of u: f32; end step do "
      "foreach g do a <= self[0, 1].a != chance(0.5); end foreach h do u <= fma(u, u, self[1, 0].u); end "
      "end");
  const Scratch scratch;
  const std::string source =
      scratch.write("kernels.cpp", codegen::compile(unit, Target::Cpu).plans[0].source);
  const Outcome outcome =
      execute({clang(), "--target=aarch64-linux-gnu", "-std=c++20", "-O2", "-w", "-S", "-o", "-", source});
  CAPTURE(outcome.err);
  REQUIRE(outcome.status == 0);
  for (const char* instruction : {"eor\tv", "umull\tv", "fmla\tv"}) {
    CAPTURE(instruction);
    CHECK(contains(outcome.out, instruction));
  }
}

}  // namespace
}  // namespace gcac::testing
