#include "runtime/kernels/soma/swarm.hpp"

#include <omp.h>

#include <algorithm>
#include <array>

#include "runtime/cpu/library.hpp"
#include "runtime/cpu/memory.hpp"
#include "runtime/cuda/kernel.hpp"
#include "runtime/jit/compile.hpp"

namespace gcac::soma {
namespace {

// One copy of a population: its rows of positions, then its costs. Offsets count bytes.
struct Layout {
  Layout(const Cost& cost, const Job& job)
      : dimensions(cost.dimensions),
        population(job.population),
        row((dimensions + group_size - 1) / group_size * group_size * sizeof(f32)),
        costs(population * row),
        size(costs + population * sizeof(f32)) {}

  Population at(std::uintptr_t address) const {
    return {reinterpret_cast<f32*>(address), reinterpret_cast<f32*>(address + costs)};
  }

  std::size_t dimensions, population, row, costs, size;
};

// What the back ends have in common.
class BufferedSwarm : public Swarm {
 public:
  explicit BufferedSwarm(const Layout& layout) : layout_(layout) {}

  std::vector<f32> costs(u32 migration) const override {
    return read(migration % 2, layout_.costs, layout_.population);
  }
  std::vector<f32> position(u32 migration, u32 individual) const override {
    return read(migration % 2, individual * layout_.row, layout_.dimensions);
  }

 protected:
  virtual std::uintptr_t address(u32 copy) const = 0;
  virtual std::vector<f32> read(u32 copy, std::size_t offset, std::size_t count) const = 0;
  Population before(const Job& job) const { return layout_.at(address(1 - job.migration % 2)); }
  Population after(const Job& job) const { return layout_.at(address(job.migration % 2)); }

  Layout layout_;
};

class CpuSwarm : public BufferedSwarm {
 public:
  CpuSwarm(const Cost& cost, const Layout& layout)
      : BufferedSwarm(layout),
        library_(jit::compile_cpp(kernel_source(cost), "native", {"-fopenmp-simd"})),
        copies_{cpu::Buffer(layout.size), cpu::Buffer(layout.size)} {}

  u32 wave() const override { return omp_get_max_threads(); }

  void move(const Job& job, u32 first, u32 end) override {
    auto* const migrate = library_.function<void(Job, u32, Population, Population)>("migrate");
    const Population from = before(job), to = after(job);
#pragma omp parallel for schedule(guided)
    for (u32 individual = first; individual < end; ++individual) migrate(job, individual, from, to);
  }

 private:
  std::uintptr_t address(u32 copy) const override {
    return reinterpret_cast<std::uintptr_t>(copies_[copy].data());
  }
  std::vector<f32> read(u32 copy, std::size_t offset, std::size_t count) const override {
    const auto values = copies_[copy].as<f32>().subspan(offset / sizeof(f32), count);
    return {values.begin(), values.end()};
  }

  cpu::Library library_;
  std::array<cpu::Buffer, 2> copies_;
};

struct BlockShape {
  u32 batch;
  u32 threads;
};

// The largest batch that wastes the fewest lanes: 13 journeys of 27 steps fill 351 of 352 threads.
BlockShape block_shape(const Job& job, std::size_t row_bytes) {
  constexpr u32 warp = 32, most_threads = 384, most_shared_bytes = 40 << 10;
  const u32 journeys = job.strategy == Strategy::AllToAll ? job.population - 1 : 1;
  const auto threads_for = [&](u32 batch) {
    return std::min((batch * job.steps + warp - 1) / warp * warp, most_threads);
  };
  u32 best = 1;
  for (u32 batch = 2;
       batch <= journeys && batch * job.steps <= most_threads && (batch + 1) * row_bytes <= most_shared_bytes;
       ++batch)
    if (batch * threads_for(best) >= best * threads_for(batch)) best = batch;
  return {best, threads_for(best)};
}

class GpuSwarm : public BufferedSwarm {
 public:
  GpuSwarm(const cuda::Device& device, const Cost& cost, const Job& job, const Layout& layout)
      : BufferedSwarm(layout),
        device_(device),
        kernel_(cuda::Binary(device, jit::compile_cuda(kernel_source(cost), device.properties().sm).image)
                    .kernel("migrate")),
        shape_(block_shape(job, layout.row)),
        copies_{cuda::Buffer(device, layout.size), cuda::Buffer(device, layout.size)} {}

  u32 wave() const override {
    return device_.properties().multiprocessors *
           kernel_.blocks_per_multiprocessor(int(shape_.threads), shared_bytes());
  }

  void move(const Job& job, u32 first, u32 end) override {
    Job batched = job;
    batched.batch = shape_.batch;
    kernel_.launch({end - first, shape_.threads, shared_bytes()}, batched, first, before(job), after(job));
    device_.synchronize();
  }

 private:
  std::size_t shared_bytes() const { return (shape_.batch + 1) * layout_.row; }
  std::uintptr_t address(u32 copy) const override { return copies_[copy].address(); }
  std::vector<f32> read(u32 copy, std::size_t offset, std::size_t count) const override {
    std::vector<f32> values(count);
    copies_[copy].download(values.data(), count * sizeof(f32), offset);
    return values;
  }

  cuda::Device device_;
  cuda::Kernel kernel_;
  BlockShape shape_;
  std::array<cuda::Buffer, 2> copies_;
};

}  // namespace

std::unique_ptr<Swarm> cpu_swarm(const Cost& cost, const Job& job) {
  const Layout layout(cost, job);
  cpu::require_memory(2.0 * double(layout.size), "the population");
  return std::make_unique<CpuSwarm>(cost, layout);
}

std::unique_ptr<Swarm> gpu_swarm(const cuda::Device& device, const Cost& cost, const Job& job) {
  const Layout layout(cost, job);
  device.require_memory(2.0 * double(layout.size), "the population");
  return std::make_unique<GpuSwarm>(device, cost, job, layout);
}

}  // namespace gcac::soma
