#include "runtime/kernels/ssd/estimate.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/cpu/memory.hpp"
#include "runtime/kernels/ssd/sampler.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::ssd {
namespace {

constexpr double largest_distance = 0.01;
// Of a gene's variance, the share that may lie between chains: each then holds 20 independent samples.
constexpr double largest_share_between_chains = 0.05;
// Rounds stop growing at this many steps of all chains together.
constexpr double longest_round = 0x1p33;

std::int64_t rounded_up(double steps, std::int64_t unit) {
  return std::int64_t(std::ceil(steps / unit)) * unit;
}

// Moves the chains on, in jobs long enough to hide a launch and short enough to show progress.
class Chains {
 public:
  Chains(const Network& network, const Effort& effort, const std::optional<cuda::Device>& gpu)
      : job_{.seed = u64(effort.seed),
             .gap_scale = f32(1 / log_of_complement(effort.perturbation)),
             .genes = u32(network.genes.size()),
             .chains = u32(effort.chains)},
        sampler_(gpu ? gpu_sampler(*gpu, network, job_.chains, job_.seed)
                     : cpu_sampler(network, job_.chains, job_.seed)) {}

  std::int64_t steps_done() const { return std::int64_t(job_.end_step); }

  Counts run(std::int64_t steps, bool counts, Progress& progress) {
    job_.counts = counts;
    for (const u64 end = job_.end_step + steps; job_.end_step < end;) {
      job_.first_step = job_.end_step;
      job_.end_step = std::min(end, job_.first_step + job_steps_);
      const Stopwatch watch;
      sampler_->advance(job_);
      if (watch.seconds() < 0.05 && job_.end_step < end) job_steps_ = std::min(4 * job_steps_, longest_job);
      progress.update(double(job_.end_step));
    }
    return counts ? sampler_->take_counts() : Counts();
  }

 private:
  Job job_;
  std::unique_ptr<Sampler> sampler_;
  u64 job_steps_ = window_steps;
};

struct Spread {
  double mean;
  double variance;
};

// Of `count(chain) / samples` over the chains.
template <class Count>
Spread spread_of(std::size_t chains, double samples, Count count) {
  double sum = 0, squares = 0;
  for (std::size_t chain = 0; chain < chains; ++chain) sum += count(chain);
  const double mean = sum / chains;
  for (std::size_t chain = 0; chain < chains; ++chain)
    squares += (count(chain) - mean) * (count(chain) - mean);
  return {sum / (chains * samples), squares / (chains - 1) / (samples * samples)};
}

// Chains are independent, whereas one chain's samples are not, so errors come from the spread of the chains.
void summarise_genes(const Network& network, const Counts& first, const Counts& second, Estimate& result) {
  const std::size_t chains = first.ones.size() / network.genes.size();
  const double half_samples = double(result.steps) / 2 / sample_interval;
  // Five standard errors, and more where few chains leave the error itself uncertain.
  const double tolerance = 5 + 50 / double(chains - 1);
  for (std::size_t gene = 0; gene < network.genes.size(); ++gene) {
    const u32 *early = &first.ones[gene * chains], *late = &second.ones[gene * chains];
    const Spread level =
        spread_of(chains, 2 * half_samples, [&](auto chain) { return double(early[chain]) + late[chain]; });
    const Spread drift =
        spread_of(chains, half_samples, [&](auto chain) { return double(late[chain]) - early[chain]; });
    result.probability_on.push_back(level.mean);
    result.standard_error.push_back(std::sqrt(level.variance / chains));
    result.distance = std::max(result.distance, std::abs(drift.mean));
    if (!result.doubt.empty()) continue;
    if (level.variance > largest_share_between_chains * level.mean * (1 - level.mean))
      result.doubt =
          formatted("they disagree about {}, so they still depend on where they began", network.genes[gene]);
    else if (std::abs(drift.mean) > tolerance * std::sqrt(drift.variance / chains))
      result.doubt = formatted("{} moved by {:.2g} between the halves", network.genes[gene], drift.mean);
  }
}

void summarise_states(const Counts& first, const Counts& second, double half_samples, Estimate& result) {
  std::int64_t lead = 0, largest_lead = 0;
  result.states.resize(first.visits.size());
  for (std::size_t state = 0; state < first.visits.size(); ++state) {
    lead += std::int64_t(first.visits[state] - second.visits[state]);
    largest_lead = std::max(largest_lead, std::abs(lead));
    result.states[state] = double(first.visits[state] + second.visits[state]) / (2 * half_samples);
  }
  result.distance = double(largest_lead) / half_samples;
}

Estimate run_round(const Network& network, const Effort& effort, Chains& chains, std::int64_t burn_in,
                   std::int64_t steps) {
  Estimate result;
  result.burn_in = chains.steps_done() + burn_in;
  result.steps = steps;
  Progress progress("steps", effort.steps ? double(burn_in + steps) : 0);
  chains.run(burn_in, false, progress);
  const Counts first = chains.run(steps / 2, true, progress), second = chains.run(steps / 2, true, progress);
  summarise_genes(network, first, second, result);
  if (!network.table.empty())
    summarise_states(first, second, double(effort.chains) * double(steps) / 2 / sample_interval, result);
  if (result.doubt.empty() && result.distance > largest_distance)
    result.doubt = formatted("the distance between the halves is over {}", largest_distance);
  return result;
}

}  // namespace

Estimate estimate(const Network& network, const Effort& effort, const std::optional<cuda::Device>& gpu) {
  cpu::require_memory(13.0 * double(network.genes.size()) * double(effort.chains) +
                          8.0 * double(effort.chains) + 32.0 * double(network.table.size()),
                      "sampling");
  const Stopwatch setup;
  Chains chains(network, effort, gpu);
  const double setup_seconds = setup.seconds();

  const Stopwatch watch;
  // The first round lets each gene flip ten times.
  double wanted = effort.steps ? double(*effort.steps) : std::max(1000.0, 10 / effort.perturbation);
  const double limit = effort.steps ? wanted : longest_round / double(effort.chains);
  for (;;) {
    const std::int64_t steps = rounded_up(std::min(wanted, limit), 2 * sample_interval);
    // A round that falls short is the burn-in of the next. The first one's is the paper's 30 to 50.
    const std::int64_t burn_in = chains.steps_done() > 0 ? 0 : effort.burn_in.value_or(steps * 3 / 5);
    Estimate result = run_round(network, effort, chains, rounded_up(double(burn_in), sample_interval), steps);
    const double excess = std::ranges::max(result.standard_error) / effort.standard_error;
    if (wanted >= limit || (excess <= 1 && result.doubt.empty())) {
      if (!effort.steps && excess > 1 && result.doubt.empty())
        result.doubt = formatted("a standard error is still over {}", effort.standard_error);
      result.setup_seconds = setup_seconds;
      result.run_seconds = watch.seconds();
      return result;
    }
    wanted *= std::clamp(1.2 * excess * excess, 2.0, 8.0);
  }
}

}  // namespace gcac::ssd
