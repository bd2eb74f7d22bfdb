// Rules on the CPU: on one thread, and on more and more.

#include <algorithm>
#include <barrier>

#include "runtime/support/format.hpp"
#include "tools/gcac-benchmark/compiled_case.hpp"

namespace gcac::benchmark {
namespace {

// The time in which each of so many runs, on a thread and a grid of its own, takes the steps. They never
// wait for one another, so they show what the machine's cores and caches allow.
double seconds_apart(const CompiledCase& task, int runs) {
  std::barrier all_ready(runs);
  const auto rate = [&] {
    const std::shared_ptr<Device> cpu = open_cpu(1);
    const std::function<void()> steps = task.steps_on(cpu);
    all_ready.arrive_and_wait();
    return 1 / median_seconds_on(*cpu, steps);
  };
  std::vector<std::future<double>> rates(runs);
  for (auto& one : rates) one = std::async(std::launch::async, rate);
  double total = 0;
  for (auto& one : rates) total += one.get();
  return runs / total;
}

}  // namespace

void cpu_workload(Bench& /*bench*/) {
  const std::shared_ptr<Device> cpu = open_cpu(1);
  const auto cases = prepare_cases({{"Life, 1 thread", "life", {4096, 4096}, 480},
                                    {"Life, 1 thread", "life", {8192, 8192}, 120},
                                    {"WireWorld, 1 thread", "wireworld", {4096, 4096}, 240},
                                    {"Lattice gas, 1 thread", "lattice_gas", {2048, 2048}, 96},
                                    {"Ising, 1 thread", "ising", {2048, 2048}, 24},
                                    {"Heat, 1 thread", "heat", {4096, 4096}, 32},
                                    {"Heat, 1 thread", "heat3d", {256, 256, 256}, 24},
                                    {"Gray-Scott, 1 thread", "gray_scott", {2048, 2048}, 32}},
                                   cpu);
  Textbook textbook(cpu);
  const Ceilings ceilings = measure_cpu_ceilings(1);
  for (const auto& one : cases) report(one->row(one->seconds(cpu), ceilings, &textbook));
}

void threads_workload(Bench& /*bench*/) {
  const int all = open_cpu(0)->processors();
  const auto cases = prepare_cases({{"Life", "life", {4096, 4096}, 192},
                                    {"Life", "life", {8192, 8192}, 48},
                                    {"Life", "life", {16384, 16384}, 16},
                                    {"Heat", "heat", {4096, 4096}, 16}},
                                   open_cpu(1));
  std::vector<double> of_one(cases.size());
  for (int threads = 1; threads <= all; threads = threads < all ? std::min(2 * threads, all) : all + 1) {
    const Ceilings ceilings = measure_cpu_ceilings(threads);
    const std::shared_ptr<Device> cpu = open_cpu(threads);
    for (std::size_t n = 0; n < cases.size(); ++n) {
      // Each thread has as much to do as one alone had.
      const auto all_steps = [&, steps = cases[n]->steps_on(cpu)] {
        for (int turn = 0; turn < threads; ++turn) steps();
      };
      Row row = cases[n]->row(median_seconds_on(*cpu, all_steps) / threads, ceilings, nullptr);
      row.implementation = cpu->name();
      if (threads == 1) of_one[n] = row.value;
      if (threads > 1) row.remark = formatted("{:.0f}% efficient", 100 * row.value / of_one[n] / threads);
      if (threads > 1 && threads == all)
        row.others.push_back(
            {"separate runs", threads * cases[n]->figure(seconds_apart(*cases[n], threads))});
      report(row);
    }
  }
}

}  // namespace gcac::benchmark
