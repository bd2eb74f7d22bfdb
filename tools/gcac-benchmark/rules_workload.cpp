// The shipped rules, from their .rule text, through the same compiler and engine as `gcac run`.

#include <algorithm>
#include <future>

#include "compiler/codegen/compile.hpp"
#include "compiler/interp/interpreter.hpp"
#include "compiler/notation/notation.hpp"
#include "compiler/sema/analyze.hpp"
#include "runtime/core/simulation.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/run/parameters.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"
#include "tools/gcac-benchmark/benchmark.hpp"
#include "tools/gcac/shipped_rules.hpp"

namespace gcac::benchmark {
namespace {

using Size = std::vector<std::int64_t>;

enum class Measure : std::uint8_t { CellsASecond, MicrosecondsAStep, MillisecondsToStop };

struct RuleCase {
  std::string title;
  std::string rule;  // Shipped, or in Golly's notation.
  Size size;
  std::int64_t steps = 0;
  double target = 0;
  Measure measure = Measure::CellsASecond;
  std::vector<Boundary> boundaries;
  bool only_general = false;
  int threads = 1;
};

std::vector<RuleCase> gpu_cases() {
  const std::vector<Boundary> fixed = {Boundary::Fixed}, mirror = {Boundary::Mirror};
  constexpr Measure rate = Measure::CellsASecond;
  return {
      {"Life", "life", {65536, 65536}, 1024, 3.0e13},
      {"Life, fixed", "life", {65001, 64003}, 1024, 2.1e13, rate, fixed},
      {"Life", "life", {65001, 64003}, 1024},
      {"B3678/S34678", "B3678/S34678", {65536, 65536}, 1024, 2.1e13},
      {"Life", "life", {256, 256}, 49152, 0.5, Measure::MicrosecondsAStep},
      {"WireWorld", "wireworld", {32768, 32768}, 1008, 1.5e13},
      {"Lattice gas", "lattice_gas", {16384, 16384}, 480, 2.0e12},
      {"Lattice gas", "lattice_gas", {16001, 16002}, 480},
      {"Diffusion", "diffusion", {16384, 16384}, 240, 1.0e12},
      {"Ising, T = 2", "ising", {65536, 65536}, 24, 1.0e12},
      {"Critters", "critters", {32768, 32768}, 480},
      {"Heat", "heat", {16384, 16384}, 480, 1.7e12},
      {"Heat, mirror", "heat", {16001, 16003}, 480, 0, rate, mirror},
      {"Heat", "heat", {16001, 16003}, 480},
      {"Heat", "heat3d", {512, 512, 512}, 240, 4.8e11},
      {"Gray-Scott", "gray_scott", {16384, 16384}, 240, 3.8e11},
      {"Lattice Boltzmann", "lattice_boltzmann", {8192, 8192}, 48, 3.6e10},
      {"Bitonic merge", "bitonic_merge", {1 << 26}, 0, 1.3, Measure::MillisecondsToStop},
      {"Bitonic sort", "bitonic_sort", {1 << 26}, 0, 10, Measure::MillisecondsToStop},
      {"FFT", "fft", {1 << 24}, 0, 0, Measure::MillisecondsToStop},
      {"Life", "life", {16384, 16384}, 48, 0, rate, {}, true},
      {"Diffusion", "diffusion", {16384, 16384}, 48, 0, rate, {}, true},
      {"Heat", "heat", {16384, 16384}, 48, 0, rate, {}, true},
  };
}

std::vector<RuleCase> cpu_cases() {
  const int all = open_cpu(0)->processors();
  constexpr Measure rate = Measure::CellsASecond;
  return {
      {"Life, 1 thread", "life", {4096, 4096}, 960},
      {"Life, 1 thread", "life", {8192, 8192}, 240},
      {formatted("Life, {} threads", all), "life", {8192, 8192}, 4800, 0, rate, {}, false, all},
      {"Lattice gas, 1 thread", "lattice_gas", {2048, 2048}, 48},
      {"Ising, 1 thread", "ising", {2048, 2048}, 12},
      {"Heat, 1 thread", "heat", {4096, 4096}, 12},
  };
}

class CompiledCase {
 public:
  CompiledCase(RuleCase task, std::shared_ptr<Device> device)
      : task_(std::move(task)), device_(std::move(device)) {
    const auto shipped = std::ranges::find(shipped_rule_files(), task_.rule, shipped_name);
    const std::string text = shipped != shipped_rule_files().end()
                                 ? std::string(shipped->text)
                                 : notation::translate_rule(task_.rule, {}).text;
    unit_ = sema::analyze({task_.rule, text}, {.boundaries = task_.boundaries});
    module_ = codegen::compile(unit_, device_->target(), task_.only_general);
    image_ = std::async(std::launch::async, [this] {
      const std::string& source = module_.plans[0].source;
      return module_.target == Target::Cuda ? jit::compile_cuda(source, device_->sm()).image
                                            : jit::compile_cpp(source);
    });
  }

  void wait() const { image_.wait(); }

  // Against the interpreter, on a grid that is small but takes the same kernels.
  void check() const {
    Size size = task_.size;
    if (size.size() == 1) size = {4096};
    if (size.size() == 2 && size[0] > 256) size = {size[0] % 128 == 0 ? 128 : 130, 140};
    if (size.size() == 2 && size[0] > 128 && task_.size[0] == 256) size = {256, 24};
    if (size.size() == 3) size = {20, 18, 16};
    Simulation reference(unit_.program, state_at(size),
                         [&](const State& state) { return interp::make_interpreter(unit_, state); });
    Simulation compiled = simulation_at(size);
    for (Simulation* simulation : {&reference, &compiled}) {
      simulation->initialise();
      simulation->advance(9);
    }
    for (const FieldId field : unit_.program.grids[0].fields) {
      std::vector<std::byte> expected(element_count(size) * unit_.program[field].length() *
                                      unit_.program[field].type.bytes()),
          found = expected;
      reference.read(field, 0, expected);
      compiled.read(field, 0, found);
      verify(found == expected, task_.title);
    }
  }

  void measure() const {
    std::vector<double> times;
    std::string strategy;
    // The first round warms up.
    for (int round = 0; round < 4; ++round) {
      Simulation simulation = simulation_at(task_.size);
      simulation.initialise();
      simulation.engine().finish();
      const Stopwatch watch;
      simulation.advance(task_.measure == Measure::MillisecondsToStop ? max_generation : task_.steps);
      simulation.engine().finish();
      if (round > 0) times.push_back(watch.seconds());
      strategy = joined(simulation.engine().report().strategies, ", ");
    }
    std::ranges::sort(times);
    report(row_of(times[1], strategy));
  }

 private:
  State state_at(const Size& size) const {
    constexpr const char* names[] = {"width", "height", "depth"};
    std::vector<run::Assignment> extents;
    extents.reserve(size.size());
    for (std::size_t axis = 0; axis < size.size(); ++axis)
      extents.emplace_back(names[axis], std::to_string(size[axis]));
    return configure(unit_.program, run::parse_settings(unit_.program, extents), 0);
  }

  Simulation simulation_at(const Size& size) const {
    return {unit_.program, state_at(size), [&](const State& state) {
              return make_engine(
                  module_, device_, [&](std::size_t) { return image_.get(); }, state);
            }};
  }

  Row row_of(double seconds, const std::string& strategy) const {
    std::vector<std::string> extents;
    extents.reserve(task_.size.size());
    for (const std::int64_t extent : task_.size) extents.push_back(std::to_string(extent));
    Row row{formatted("{} {}", task_.title, joined(extents, "x")), strategy,
            double(element_count(task_.size)) * double(task_.steps) / seconds, "cells/s"};
    if (task_.measure == Measure::MicrosecondsAStep)
      std::tie(row.value, row.unit) = std::pair(1e6 * seconds / double(task_.steps), "us");
    if (task_.measure == Measure::MillisecondsToStop)
      std::tie(row.value, row.unit) = std::pair(1e3 * seconds, "ms");
    if (task_.target > 0)
      row.remark = formatted(
          "{:.2f} times the speed of the target, {:g}",
          task_.measure == Measure::CellsASecond ? row.value / task_.target : task_.target / row.value,
          task_.target);
    return row;
  }

  RuleCase task_;
  std::shared_ptr<Device> device_;
  ir::Unit unit_;
  Module module_;
  std::shared_future<std::string> image_;
};

// All are compiled first, side by side, so that no compiler runs while one is timed.
void run_cases(const std::vector<RuleCase>& cases,
               const std::function<std::shared_ptr<Device>(const RuleCase&)>& open) {
  std::vector<std::unique_ptr<CompiledCase>> compiled;
  compiled.reserve(cases.size());
  for (const RuleCase& task : cases) compiled.push_back(std::make_unique<CompiledCase>(task, open(task)));
  for (const auto& one : compiled) one->wait();
  for (const auto& one : compiled) {
    one->check();
    one->measure();
  }
}

}  // namespace

void rules_workload(Bench& bench) {
  std::shared_ptr<Device> gpu = open_gpu(bench.ordinal());
  run_cases(gpu_cases(), [&](const RuleCase& /*task*/) { return gpu; });
}

void cpu_workload(Bench& /*bench*/) {
  run_cases(cpu_cases(), [](const RuleCase& task) { return open_cpu(task.threads); });
}

}  // namespace gcac::benchmark
