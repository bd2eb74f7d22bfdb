// What the autotuner finds when the model's rates are wrong on purpose, beside the best of a far wider
// search.

#include <algorithm>

#include "compiler/driver/variants.hpp"
#include "runtime/cpu/parallel_for.hpp"
#include "runtime/engine/workspace.hpp"
#include "runtime/simulation/tune.hpp"
#include "runtime/support/progress.hpp"
#include "tools/gcac-benchmark/compiled_case.hpp"

namespace gcac::benchmark {
namespace {

using run::SharedVariant;

// Percent. They stand for cards whose memory is 16 times slower, and faster, than the model believes.
constexpr int wrong_bandwidths[] = {1600, 6};
// The wide search goes on from every schedule that has this share of the best speed so far.
constexpr double beam = 0.8;

class TunedRun {
 public:
  TunedRun(const std::string& rule, const Size& size, const Tuning& start, const std::shared_ptr<Device>& gpu)
      : options_{.file = rule, .tuning = start},
        unit_(unit_of(options_)),
        module_(std::make_shared<const Module>(module_of(unit_, Target::Cuda, options_))),
        simulation(module_->program, state_at(module_->program, size), [&](const State& state) {
          const auto images = [this, sm = gpu->sm()](std::size_t plan) {
            return image_of(module_->plans[plan].source, Target::Cuda, sm);
          };
          return make_engine(*module_, gpu, images, state, nullptr, IdlePolicy::never(),
                             variants_of(unit_, options_, module_, *gpu));
        }) {
    simulation.initialise();
  }

  Rescheduling& engine() { return *rescheduling_of(simulation.engine()); }
  run::Candidates candidates() {
    return {engine().variants(), engine().situation().plan, engine().own_plan(), 1};
  }

  // The median, for a step.
  double seconds(const SharedVariant& variant, double least_seconds, int rounds) {
    constexpr std::int64_t whole_passes = 24;
    engine().reschedule(variant);
    const auto timed = [&](std::int64_t steps) {
      const Stopwatch watch;
      simulation.advance(simulation.state().generation + steps);
      simulation.engine().finish();
      return watch.seconds() / double(steps);
    };
    const std::int64_t steps =
        whole_passes * std::int64_t(1 + least_seconds / whole_passes / timed(whole_passes));
    std::vector<double> times(rounds);
    std::ranges::generate(times, [&] { return timed(steps); });
    std::ranges::sort(times);
    return times[rounds / 2];
  }

 private:
  CompileOptions options_;
  ir::Unit unit_;
  std::shared_ptr<const Module> module_;

 public:
  Simulation simulation;
};

// Every value of each knob in turn, from all the schedules that are still in the running.
SharedVariant widely_searched(TunedRun& run, int& count) {
  run::Candidates candidates = run.candidates();
  std::multimap<double, SharedVariant> timed = {{run.seconds(nullptr, 0.01, 1), nullptr}};
  for (const KnobValues& knob : knobs()) {
    std::vector<Tuning> tunings;
    for (const auto& [seconds, variant] : timed)
      for (const int value : beam* seconds <= timed.begin()->first ? knob.tried : std::vector<int>())
        tunings.emplace_back(variant ? variant->tuning : Tuning()).*knob.knob = value;
    std::vector<std::future<SharedVariant>> compiled;
    for (const Tuning& tuning : tunings) {
      if (const std::ptrdiff_t oldest = std::ssize(compiled) - cpu::default_threads(); oldest >= 0)
        compiled[oldest].wait();
      compiled.push_back(candidates.load(tuning));
    }
    for (const auto& one : compiled) one.wait();
    for (auto& one : compiled)
      if (const SharedVariant variant = one.get()) timed.emplace(run.seconds(variant, 0.01, 1), variant);
  }
  count = int(timed.size());
  return timed.begin()->second;
}

void measure(const std::string& rule, const Size& size, const std::shared_ptr<Device>& gpu) {
  TunedRun judge(rule, size, {}, gpu);
  const auto rate = [&](const SharedVariant& variant) {
    return double(element_count(size)) / judge.seconds(variant, 0.05, 3);
  };
  const auto rate_of = [&](const Tuning& tuning) { return rate(judge.candidates().load(tuning).get()); };
  int count = 0;
  const SharedVariant best = widely_searched(judge, count);
  for (const int bandwidth : wrong_bandwidths) {
    const Tuning wrong = {.bandwidth = bandwidth};
    TunedRun misled(rule, size, wrong, gpu);
    int trials = 0;
    const Stopwatch watch;
    const Tuning found = run::tune(misled.simulation, 0, [&](const auto& /*outcome*/) { ++trials; }).best;
    const double seconds = watch.seconds();
    report({.work = formatted("{} {}", rule, size[0]),
            .implementation = "tuned",
            .value = rate_of(found),
            .unit = "cells/s",
            .ceiling = {"best schedule", rate(best)},
            .others = {{"wrong model", rate_of(wrong)}, {"right model", rate(nullptr)}},
            .remark = formatted("{} after {} trials in {:.0f} s; the best of {} is {}", tuning_text(found),
                                trials, seconds, count, tuning_text(best ? best->tuning : Tuning()))});
  }
}

}  // namespace

void tuning_workload(Bench& bench) {
  const std::shared_ptr<Device> gpu = bench.gpu_as_device();
  measure("life", {32768, 32768}, gpu);
  measure("heat", {8192, 8192}, gpu);
  measure("heat3d", {512, 512, 512}, gpu);
  measure("lattice_boltzmann", {4096, 4096}, gpu);
}

}  // namespace gcac::benchmark
