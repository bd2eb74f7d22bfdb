#pragma once

#include <memory>
#include <optional>

#include "runtime/cuda/device.hpp"
#include "runtime/kernels/ssd/network.hpp"

namespace gcac::ssd {

// What the samples showed.
struct Counts {
  std::vector<u32> ones;    // By gene, then chain.
  std::vector<u64> visits;  // By state. Empty for a network with no table.
};

// A set of chains on one back end. The network must outlive it.
class Sampler {
 public:
  virtual ~Sampler() = default;
  // Returns when the job is done.
  virtual void advance(const Job& job) = 0;
  // Those since the last call.
  virtual Counts take_counts() = 0;
};

// So that the 32-bit histogram of a block cannot overflow.
constexpr u64 longest_job = 16384 * window_steps;

// Each chain starts in a state drawn uniformly. With a table there is a word for each chain; without, one
// for each bundle and gene.
std::vector<u64> starting_states(const Network& network, u32 chains, u64 seed);
inline u32 bundles_for(u32 chains) { return (chains + Bundle::width - 1) / Bundle::width; }

std::unique_ptr<Sampler> cpu_sampler(const Network& network, u32 chains, u64 seed);
std::unique_ptr<Sampler> gpu_sampler(const cuda::Device& device, const Network& network, u32 chains,
                                     u64 seed);
std::string kernel_source();

}  // namespace gcac::ssd
