// Many small runs, beside one grid with as many cells; and one small run with a row at every step.

#include <algorithm>
#include <numeric>

#include "compiler/codegen/compile.hpp"
#include "compiler/driver/shipped_rules.hpp"
#include "compiler/sema/analyze.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/simulation/runnable.hpp"
#include "runtime/sweep/runs.hpp"
#include "tools/gcac-benchmark/benchmark.hpp"

namespace gcac::benchmark {
namespace {

constexpr std::int64_t sweep_runs = 1024;

run::SweepOptions square_of(int side, std::int64_t steps) {
  run::SweepOptions options;
  options.steps = steps;
  options.parameters = {{"width", std::to_string(side)}, {"height", std::to_string(side)}};
  return options;
}

class SweptRule {
 public:
  SweptRule(Bench& bench, std::string title, const std::string& rule, bool only_general = false)
      : title_(std::move(title)) {
    const std::string text(shipped_file(rule)->text);
    const auto module = std::make_shared<const Module>(
        codegen::compile(sema::analyze({rule, text}), Target::Cuda, only_general));
    const std::shared_ptr<Device> gpu = bench.gpu_as_device();
    const int sm = gpu->sm();
    runnable_ = run::compiled(
        module, gpu,
        [=](std::size_t plan) { return jit::compile_cuda(module->plans[plan].source, sm).image; },
        [=](std::size_t plan) {
          return jit::compile_cuda(module->plans[plan].batch.value().source, sm).image;
        });
  }

  void measure_sweep(std::int64_t steps, const std::optional<run::Sweep>& sweep = {}) const {
    run::SweepOptions many = square_of(128, steps);
    if (sweep)
      many.sweeps = {*sweep};
    else
      many.runs = sweep_runs;
    const double seconds = checked_seconds(many), one_grid = median_seconds(square_of(4096, steps));
    report({.work = formatted("{}, {} x 128x128 by {}, {} steps", title_, sweep_runs,
                              sweep ? sweep->name : "seed", steps),
            .implementation = "fleet",
            .value = seconds * 1e3,
            .unit = "ms",
            .remark = formatted("{:.2f} times as long as one 4096x4096 grid", seconds / one_grid)});
  }

  void measure_rows(int side) const {
    constexpr std::int64_t steps = 20000;
    run::SweepOptions options = square_of(side, steps);
    options.every = 1;
    report({formatted("{0} {1}x{1}, a row each step", title_, side), "fleet",
            checked_seconds(options) / steps * 1e6, "us"});
  }

 private:
  using Values = std::vector<std::vector<Bits>>;

  static run::Totals perform(const run::Runnable& runnable, const run::SweepOptions& options,
                             std::vector<std::int64_t> chosen, Values& values) {
    run::Supervisor nobody;
    run::Runs runs(runnable, options, nobody);
    values.assign(runs.list().size(), {});
    if (chosen.empty()) {
      chosen.resize(values.size());
      std::iota(chosen.begin(), chosen.end(), 0);
    }
    const auto keep = [&](std::int64_t run, const std::vector<gcac::Row>& rows) {
      for (const gcac::Row& row : rows)
        values[run].insert(values[run].end(), row.values.begin(), row.values.end());
    };
    return runs.perform(chosen, {keep, [](std::int64_t /*steps*/) {}, [](std::int64_t /*run*/) {}});
  }

  double median_seconds(const run::SweepOptions& options) const {
    Values values;
    return median_of(3, [&] { return perform(runnable_, options, {}, values).run_seconds; });
  }

  // The first run and the last must have the rows that they have by their own launches.
  double checked_seconds(const run::SweepOptions& options) const {
    Values together, alone;
    perform(runnable_, options, {}, together);
    run::Runnable launched = runnable_;
    launched.batch_kernel = nullptr;
    for (const std::int64_t run : {std::int64_t(0), std::ssize(together) - 1}) {
      perform(launched, options, {run}, alone);
      verify(!alone[run].empty() && together[run] == alone[run], title_);
    }
    return median_seconds(options);
  }

  std::string title_;
  run::Runnable runnable_;
};

}  // namespace

void sweeps_workload(Bench& bench) {
  run::Sweep temperatures{"temperature"};
  for (int n = 0; n < sweep_runs; ++n)
    temperatures.values.push_back(formatted("{}", 1.5 + 1.5 * n / sweep_runs));
  const SweptRule ising(bench, "Ising", "ising");
  for (const std::int64_t steps : {100, 10000}) {
    ising.measure_sweep(steps);
    ising.measure_sweep(steps, temperatures);
  }
  const SweptRule life(bench, "Life", "life");
  life.measure_sweep(10000);
  life.measure_rows(256);
  SweptRule(bench, "Life, general", "life", true).measure_sweep(1000);
  SweptRule(bench, "Heat", "heat").measure_sweep(1000);
  SweptRule(bench, "Potts", "potts").measure_sweep(1000);
}

}  // namespace gcac::benchmark
