#include <atomic>
#include <utility>

#include "runtime/kernels/ssd/sampler.hpp"

namespace gcac::ssd {
namespace {

// One thread's recent visits. Chains crowd on a few attractors, where threads would fight over the counters.
class VisitCache {
 public:
  explicit VisitCache(std::vector<u64>& visits) : visits_(visits.data()) {}
  VisitCache(const VisitCache&) = delete;
  VisitCache& operator=(const VisitCache&) = delete;
  ~VisitCache() {
    for (const Entry& entry : entries_) write_back(entry);
  }

  void operator()(u32 state) {
    Entry& entry = entries_[(state ^ state >> index_bits) % (1u << index_bits)];
    if (entry.state != state) write_back(std::exchange(entry, {state, 0}));
    ++entry.visits;
  }

 private:
  static constexpr int index_bits = 14;
  struct Entry {
    u32 state;
    u64 visits;
  };

  void write_back(const Entry& entry) {
    if (entry.visits != 0)
      std::atomic_ref(visits_[entry.state]).fetch_add(entry.visits, std::memory_order_relaxed);
  }

  u64* visits_;
  std::vector<Entry> entries_ = std::vector<Entry>(1u << index_bits);
};

// Without the instruction, each fused multiply-add of a gap's logarithm is a call.
#ifdef __x86_64__
#define GCAC_WITH_FMA __attribute__((target_clones("fma", "default")))
#else
#define GCAC_WITH_FMA
#endif

GCAC_WITH_FMA u32 walk_chain(Job job, u32 chain, u32 state, const u32* table, u32* ones, VisitCache& visits) {
  u32 masks[window_steps];
  return walk_table(job, chain, state, table, masks, 1, ones, visits);
}

GCAC_WITH_FMA void walk_bundle(Bundle bundle, u64* states, u32* ones) { bundle.walk(states, ones); }

class CpuSampler : public Sampler {
 public:
  CpuSampler(const Network& network, u32 chains, u64 seed)
      : network_(network),
        chains_(chains),
        states_(starting_states(network, chains, seed)),
        counts_(no_counts()) {}

  void advance(const Job& job) override { network_.table.empty() ? walk_bundles(job) : walk_chains(job); }
  Counts take_counts() override { return std::exchange(counts_, no_counts()); }

 private:
  Counts no_counts() const {
    return {std::vector<u32>(network_.genes.size() * chains_), std::vector<u64>(network_.table.size())};
  }

  void walk_chains(const Job& job) {
#pragma omp parallel
    {
      VisitCache visits(counts_.visits);
#pragma omp for schedule(guided)
      for (u32 chain = 0; chain < chains_; ++chain)
        states_[chain] =
            walk_chain(job, chain, u32(states_[chain]), network_.table.data(), counts_.ones.data(), visits);
    }
  }

  void walk_bundles(const Job& job) {
    const Circuit circuit = network_.circuit();
#pragma omp parallel
    {
      std::vector<u64> memory(Bundle::words(job.genes, circuit.signals));
#pragma omp for schedule(dynamic)
      for (u32 index = 0; index < bundles_for(chains_); ++index)
        walk_bundle({job, circuit, index, memory.data()}, states_.data(), counts_.ones.data());
    }
  }

  const Network& network_;
  u32 chains_;
  std::vector<u64> states_;
  Counts counts_;
};

}  // namespace

std::vector<u64> starting_states(const Network& network, u32 chains, u64 seed) {
  const std::size_t genes = network.genes.size();
  std::vector<u64> states(network.table.empty() ? bundles_for(chains) * genes : chains);
  for (u32 chain = 0; chain < chains; ++chain) {
    prelude::Block block = {};
    for (u32 gene = 0; gene < genes; ++gene) {
      if (gene % 128 == 0) block = prelude::philox(seed, chain, gene / 128, 0, start_call);
      const u64 value = block.word[gene / 32 % 4] >> gene % 32 & 1;
      if (network.table.empty())
        states[chain / Bundle::width * genes + gene] |= value << chain % Bundle::width;
      else
        states[chain] |= value << gene;
    }
  }
  return states;
}

std::unique_ptr<Sampler> cpu_sampler(const Network& network, u32 chains, u64 seed) {
  return std::make_unique<CpuSampler>(network, chains, seed);
}

}  // namespace gcac::ssd
