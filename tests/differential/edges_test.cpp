// Drawn grids are seldom large enough for a tile that clamps, or for a launch with slabs.

#include <future>

#include "compiler/codegen/compile.hpp"
#include "compiler/sema/analyze.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/support/format.hpp"
#include "tests/differ/machines.hpp"
#include "tests/differ/trial.hpp"
#include "tests/support/catch.hpp"

namespace gcac::differential {
namespace {

struct Case {
  int rank;
  std::string fields, step;
  std::vector<std::string> boundaries;
  std::vector<Coordinates> sizes;
};

const std::vector<Coordinates> flat = {{1, 9, 1}, {3, 2, 1}, {640, 150, 1}, {643, 151, 1}, {1002, 71, 1}},
                               wide = {{2, 3, 1},
                                       {384, 90, 1},
                                       {3000, 64, 1},
                                       {12800, 75, 1},
                                       {12803, 70, 1}},
                               solid = {{2, 1, 3}, {40, 20, 9}, {132, 48, 30}, {257, 75, 29}, {30, 49, 14}},
                               rings = {{5, 4, 3},      {128, 48, 30}, {68, 50, 9}, {1024, 21, 17},
                                        {1001, 12, 11}, {2100, 9, 8},  {4224, 7, 6}},
                               flat_rings = {{5, 4, 1},     {128, 40, 1},  {1280, 70, 1},
                                             {2100, 33, 1}, {4096, 50, 1}, {8320, 45, 1}};

// Only the last three are their own mirror images. Some reach one way only, and the next foreach the other.
const Case cases[] = {
    {2,
     "u: f32; peak: f16;",
     "foreach g do u <= 0.3 * self[-1, 0].u + 0.2 * self[1, -1].u + 0.4 * self[1, 1].u; "
     "peak <= max(u, self[1, 0].peak / 2); end",
     {"wrap", "fixed", "clamp", "mirror, wrap", "wrap, mirror"},
     flat},
    {2,
     "u: f32;",
     "foreach g do u <= self[2, 1].u; end foreach g do u <= 0.5 * self[-2, -2].u + 0.25 * self[-1, 0].u; end",
     {"clamp", "mirror", "mirror, fixed"},
     flat},
    {2,
     "on: bool;",
     "foreach g do on <= self[1, 0].on ^ (self[-1, 1].on & self[0, -1].on); end "
     "foreach g do on <= on ^ self[2, 0].on; end",
     {"wrap", "clamp", "mirror", "wrap, clamp"},
     wide},
    {3,
     "u: f32;",
     "foreach g do u <= 0.1 * u + 0.14 * sum(c in von_neumann: c.u); end",
     {"wrap", "mirror", "wrap, clamp, wrap", "fixed, clamp, mirror", "wrap, wrap, mirror"},
     solid},
    {3, "u: f32;", "foreach g do u <= 0.03 * sum(c in moore: c.u) - self[1, 0, 0].u; end", {"clamp"}, solid},
    {3,
     "u: f64;",
     "foreach g do u <= 0.5 * self[2, -2, 0].u + 0.25 * self[0, 1, -1].u; end",
     {"clamp", "mirror"},
     solid},
    {3,
     "u: f32;",
     "foreach g do u <= self[0, 1, 0].u; end foreach g do u <= self[-1, -1, 1].u - u / 2; end",
     {"mirror"},
     solid},
    {3,
     "on: bool;",
     "foreach g do on <= self[1, -1, 0].on ^ (self[0, 1, 1].on | self[-1, 0, -1].on); end "
     "foreach g do on <= on ^ self[0, -1, 0].on; end",
     {"clamp", "mirror, mirror, fixed"},
     solid},
    {3, "u: f32;", "foreach g do u <= 0.03 * sum(c in moore: c.u); end", {"wrap", "clamp"}, rings},
    {2,
     "on: bool;",
     "foreach g do on <= count(c in moore: c.on) in 2..4; end",
     {"clamp", "mirror, fixed"},
     flat_rings},
    {3,
     "on: bool;",
     "foreach g do on <= count(c in moore: c.on) in 9..13; end",
     {"clamp", "mirror, wrap, fixed"},
     rings}};

struct Compiled {
  Module module;
  std::string image;

  Compiled(const ir::Unit& unit, Target target, bool only_general, const Tuning& tuning)
      : module(codegen::compile(unit, target, only_general, tuning)),
        image(machine_code(module.plans.back().source, target, {})) {
    module.plans.erase(module.plans.begin(), module.plans.end() - 1);
  }

  Trace run(const Trial& trial) const {
    return run_trial(module.program, trial, [&](const State& state) {
      return make_engine(
          module, device_for(module.target, 2), [&](std::size_t /*plan*/) { return image; }, state);
    });
  }
};

// Empty if all is well. The general strategy on the CPU is the judge.
std::string fault_of(const Case& one, const std::string& boundary, Target target) {
  const ir::Unit unit = sema::analyze(
      {"edges.rule",
       formatted("program edges; parameter width = 4; parameter height = 4; parameter depth = 4; "
                 "grid g[width, height{}] boundary {} of {} end step do {} end",
                 one.rank == 3 ? ", depth" : "", boundary, one.fields, one.step)});
  const Compiled judge(unit, Target::Cpu, true, {});
  std::vector<Tuning> tunings = {{.steps = 3, .forms = 1}};
  if (target == Target::Cuda) tunings.push_back({.steps = 3, .forms = 2});
  for (const Tuning& tuning : tunings) {
    const Compiled strips(unit, target, false, tuning);
    if (strips.module.plans[0].chains.empty()) return "it has no strips";
    for (const Coordinates& size : one.sizes) {
      const Trial trial = {.parameters = draw_parameters(unit.program, size, 1), .steps = 7, .loads = true};
      if (const auto found = difference(unit.program, judge.run(trial), strips.run(trial)))
        return formatted("{} at {}x{}x{}: {}", tuning_text(tuning), size[0], size[1], size[2], *found);
    }
  }
  return "";
}

void check_edges(Target target) {
  for (const Case& one : cases) {
    if (target == Target::Cpu && one.fields != "on: bool;") continue;
    std::vector<std::future<std::string>> faults;
    faults.reserve(one.boundaries.size());
    for (const std::string& boundary : one.boundaries)
      faults.push_back(std::async(std::launch::async, fault_of, one, boundary, target));
    for (std::size_t n = 0; n < faults.size(); ++n) {
      CAPTURE(one.step, one.boundaries[n]);
      const std::string fault = faults[n].get();
      INFO(fault);
      CHECK(fault.empty());
    }
  }
}

TEST_CASE("strips are right at every edge on the CPU") { check_edges(Target::Cpu); }
TEST_CASE("strips are right at every edge on the GPU", "[gpu]") { check_edges(Target::Cuda); }

}  // namespace
}  // namespace gcac::differential
