#include "runtime/kernels/soma/optimise.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/kernels/soma/swarm.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::soma {
namespace {

Job first_job(const Cost& cost, const Settings& settings) {
  if (std::isnan(settings.prt) || settings.prt <= 0 || settings.prt > 1)
    throw call_error("--prt must be above 0 and at most 1");
  // So that no trial point can overflow.
  constexpr float furthest = 1e30f;
  const bool in_order =
      -furthest <= cost.bounds.low && cost.bounds.low < cost.bounds.high && cost.bounds.high <= furthest;
  if (!in_order)
    throw call_error("--bounds needs LOW below HIGH as 32-bit reals, and both within {} of 0", furthest);
  return {.seed = u64(settings.seed),
          .strategy = settings.strategy,
          .population = u32(settings.population),
          .steps = u32(steps_of_journey(settings)),
          .threshold = u32(std::ceil(settings.prt * 0x1p16)),
          .batch = 1,
          .step = f32(settings.step),
          .low = cost.bounds.low + 0.0f,  // Never -0.
          .high = cost.bounds.high + 0.0f};
}

bool is_better(float cost, float other) { return cost < other || (std::isnan(other) && !std::isnan(cost)); }

}  // namespace

int steps_of_journey(const Settings& settings) {
  const bool in_order =
      0 < settings.step && settings.step <= settings.path_length && settings.path_length <= 1000;
  if (!in_order) throw call_error("--step must be above 0 and at most --path-length, which is at most 1000");
  // 0.3 / 0.1 is a little under 3.
  const double steps = std::floor(settings.path_length / settings.step + 1e-9);
  if (steps > most_steps)
    throw call_error("--path-length / --step gives {} steps a journey, and the limit is {}", steps,
                     most_steps);
  return int(steps);
}

Optimum optimise(const Cost& cost, const Settings& settings, const std::optional<cuda::Device>& gpu,
                 const std::function<void(const Standing&)>& observe) {
  Job job = first_job(cost, settings);
  Optimum optimum;
  const Stopwatch compiling;
  const std::unique_ptr<Swarm> swarm = gpu ? gpu_swarm(*gpu, cost, job) : cpu_swarm(cost, job);
  const u32 wave = swarm->wave();
  optimum.compile_seconds = compiling.seconds();

  const Stopwatch running;
  Progress progress("migrations", double(settings.migrations));
  const std::int64_t journeys =
      (settings.population - 1) * (job.strategy == Strategy::AllToOne ? 1 : job.population);
  // A long migration is cut into slices, which grow until they are just short enough to show progress.
  for (u32 slice = wave;; ++job.migration) {
    for (u32 done = 0; done < job.population;) {
      const Stopwatch watch;
      const u32 end = job.migration == 0 ? job.population : std::min(done + slice, job.population);
      swarm->move(job, done, end);
      if (watch.seconds() < 0.05 && end < job.population) slice *= 2;
      done = end;
      progress.update(std::max(0.0, job.migration - 1.0 + double(done) / job.population));
    }
    const std::vector<float> costs = swarm->costs(job.migration);
    job.leader = std::ranges::min_element(costs, is_better) - costs.begin();
    optimum.migration = job.migration;
    optimum.evaluations += job.migration == 0 ? settings.population : journeys * job.steps;
    optimum.best_cost = costs[job.leader];
    optimum.mean_cost = float(std::accumulate(costs.begin(), costs.end(), 0.0) / job.population);
    optimum.worst_cost = std::ranges::max(costs, is_better);
    if (observe) observe(optimum);
    if (job.migration == settings.migrations || optimum.best_cost <= settings.stop_cost) break;
  }
  optimum.position = swarm->position(job.migration, job.leader);
  optimum.run_seconds = running.seconds();
  return optimum;
}

}  // namespace gcac::soma
