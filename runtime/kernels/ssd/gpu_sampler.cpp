#include <algorithm>

#include "runtime/cuda/kernel.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/kernels/ssd/sampler.hpp"
#include "runtime/support/embedded.hpp"

namespace gcac {
std::span<const EmbeddedFile> ssd_files();
}

namespace gcac::ssd {
namespace {

// A warp for each of a multiprocessor's four schedulers.
constexpr int chains_per_block = 128;
constexpr int threads_per_bundle = 256;

template <class T>
const T* device_pointer(const cuda::Buffer& buffer) {
  return reinterpret_cast<const T*>(buffer.address());
}

// What the two walks have in common.
class GpuSampler : public Sampler {
 public:
  GpuSampler(const cuda::Device& device, const Network& network, u32 chains, u64 seed)
      : device_(device),
        binary_(device, jit::compile_cuda(kernel_source(), device.properties().sm).image),
        states_(cuda::Buffer::of(device, starting_states(network, chains, seed))),
        ones_(device, network.genes.size() * chains * sizeof(u32)),
        visits_(device, network.table.size() * sizeof(u64)) {
    clear_counts();
  }

  Counts take_counts() override {
    Counts counts = {ones_.download<u32>(), visits_.download<u64>()};
    clear_counts();
    return counts;
  }

 protected:
  bool fits_shared(std::size_t bytes) const {
    return bytes <= std::size_t(device_.properties().shared_per_block);
  }

  cuda::Device device_;
  cuda::Binary binary_;
  cuda::Buffer states_;
  cuda::Buffer ones_;
  cuda::Buffer visits_;

 private:
  void clear_counts() {
    ones_.fill(0);
    visits_.fill(0);
  }
};

class TableSampler : public GpuSampler {
 public:
  TableSampler(const cuda::Device& device, const Network& network, u32 chains, u64 seed)
      : GpuSampler(device, network, chains, seed), table_(cuda::Buffer::of(device, network.table)) {}

  void advance(const Job& job) override {
    const std::size_t masks = std::size_t(chains_per_block) * window_steps * sizeof(u32);
    const std::size_t everything = masks + 2 * table_.size();
    const bool small = fits_shared(everything);
    binary_.kernel(small ? "walk_small_table" : "walk_large_table")
        .launch({(job.chains + chains_per_block - 1) / chains_per_block, chains_per_block,
                 small ? everything : masks},
                job, table_, states_, ones_, visits_);
    device_.synchronize();
  }

 private:
  cuda::Buffer table_;
};

class CircuitSampler : public GpuSampler {
 public:
  CircuitSampler(const cuda::Device& device, const Network& network, u32 chains, u64 seed)
      : GpuSampler(device, network, chains, seed),
        gates_(cuda::Buffer::of(device, network.gates)),
        level_ends_(cuda::Buffer::of(device, network.level_ends)),
        next_(cuda::Buffer::of(device, network.next)),
        circuit_(network.circuit()),
        words_(Bundle::words(network.genes.size(), circuit_.signals)) {
    circuit_.gates = device_pointer<Gate>(gates_);
    circuit_.level_ends = device_pointer<u32>(level_ends_);
    circuit_.next = device_pointer<Literal>(next_);
    if (!fits_shared(words_ * sizeof(u64)))
      memory_ = cuda::Buffer(device, bundles_for(chains) * words_ * sizeof(u64));
  }

  void advance(const Job& job) override {
    const u32 bundles = bundles_for(job.chains);
    if (memory_.size() == 0)
      binary_.kernel("walk_small_circuit")
          .launch({bundles, threads_per_bundle, words_ * sizeof(u64)}, job, circuit_, states_, ones_);
    else
      binary_.kernel("walk_large_circuit")
          .launch({bundles, threads_per_bundle}, job, circuit_, states_, ones_, memory_, words_);
    device_.synchronize();
  }

 private:
  cuda::Buffer gates_;
  cuda::Buffer level_ends_;
  cuda::Buffer next_;
  cuda::Buffer memory_;
  Circuit circuit_;
  u64 words_;
};

}  // namespace

std::string kernel_source() {
  return with_includes("#include \"runtime/kernels/ssd/chains.cu\"\n", ssd_files());
}

std::unique_ptr<Sampler> gpu_sampler(const cuda::Device& device, const Network& network, u32 chains,
                                     u64 seed) {
  if (network.table.empty()) return std::make_unique<CircuitSampler>(device, network, chains, seed);
  return std::make_unique<TableSampler>(device, network, chains, seed);
}

}  // namespace gcac::ssd
