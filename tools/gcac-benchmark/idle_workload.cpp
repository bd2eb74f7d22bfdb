// What idle tiles gain where a soup fills 1% of a grid, and what they cost where it fills all.

#include <algorithm>

#include "compiler/codegen/compile.hpp"
#include "compiler/driver/shipped_rules.hpp"
#include "compiler/sema/analyze.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/support/progress.hpp"
#include "tools/gcac-benchmark/compiled_case.hpp"

namespace gcac::benchmark {
namespace {

struct Soup {
  std::string rule;
  std::int64_t width = 0;
  std::int64_t steps = 0;
  bool only_general = false;
};

struct Timed {
  double seconds = 0;
  std::vector<Bits> observed;
};

Timed run_soup(const Module& module, const std::shared_ptr<Device>& device, const Soup& soup,
               std::int64_t side, const IdlePolicy& policy) {
  const auto images = [&](std::size_t plan) {
    return image_of(module.plans[plan].source, module.target, device->sm());
  };
  Simulation simulation(
      module.program, state_at(module.program, {soup.width, soup.width}, {{"side", std::to_string(side)}}),
      [&](const State& state) { return make_engine(module, device, images, state, nullptr, policy); });
  simulation.initialise();
  simulation.engine().finish();
  const Stopwatch watch;
  simulation.advance(soup.steps);
  simulation.engine().finish();
  return {watch.seconds(), simulation.observe().values};
}

void measure(const Soup& soup, const std::shared_ptr<Device>& device) {
  const std::string text(std::ranges::find(idle_files(), soup.rule, shipped_name)->text);
  const Module module =
      codegen::compile(sema::analyze({soup.rule, text}), device->target(), soup.only_general);
  const std::int64_t small = soup.width / 10, whole = soup.width + 1;
  const IdlePolicy usual = IdlePolicy::of(*device), never = IdlePolicy::never();
  const Timed expected = run_soup(module, device, soup, small, never);
  constexpr int rounds = 9;
  std::vector<double> idle, busy, unwatched;
  for (int round = 0; round < rounds; ++round) {
    const Timed skipping = run_soup(module, device, soup, small, usual);
    verify(skipping.observed == expected.observed, soup.rule);
    idle.push_back(skipping.seconds);
  }
  // Each comes first in turn, so that a host whose speed drifts treats both alike.
  for (int turn = 0; turn < 2 * rounds; ++turn) {
    const bool watches = turn % 4 == 1 || turn % 4 == 2;
    (watches ? busy : unwatched)
        .push_back(run_soup(module, device, soup, whole, watches ? usual : never).seconds);
  }
  const auto rate = [&](std::vector<double>& times) {
    std::ranges::sort(times);
    return double(soup.width * soup.width * soup.steps) / times[times.size() / 2];
  };
  report({.work = formatted("{0} {1}x{1}, 99% idle", soup.rule, soup.width),
          .implementation = joined(module.plans[0].strategies, ", "),
          .value = rate(idle),
          .unit = "cells/s",
          .others = {{"busy", rate(busy)}},
          .remark = formatted("a busy grid keeps {:.3f} of its speed", rate(busy) / rate(unwatched))});
}

}  // namespace

void idle_workload(Bench& bench) {
  const std::shared_ptr<Device> device = bench.gpu_or_cpu();
  const std::vector<Soup> on_gpu = {{"life", 65536, 2000},          {"life", 32768, 2000},
                                    {"life", 16384, 2000},          {"walled_cities", 32768, 2000},
                                    {"walled_cities", 16384, 2000}, {"life", 16384, 1000, true},
                                    {"coupled_map", 16384, 1000}},
                          on_cpu = {{"life", 16384, 800}, {"coupled_map", 4096, 400}};
  for (const Soup& soup : device->target() == Target::Cuda ? on_gpu : on_cpu) measure(soup, device);
}

}  // namespace gcac::benchmark
