#pragma once

// A family of workloads is one file, NAME_workload.cpp, with a line here and a line in main.cpp. The files
// that CMakeLists.txt embeds hold the baselines.

#include <functional>

#include "runtime/cuda/kernel.hpp"
#include "runtime/engine/device.hpp"
#include "runtime/support/embedded.hpp"

namespace gcac {
std::span<const EmbeddedFile> benchmark_files();
std::span<const EmbeddedFile> everyday_files();
std::span<const EmbeddedFile> draft_files();
std::span<const EmbeddedFile> idle_files();
}  // namespace gcac

namespace gcac::benchmark {

// Another's figure for the same work, in the row's unit. A value of 0 stands for none.
struct Figure {
  std::string_view name;  // A literal: "cuBLAS", "logic".
  double value = 0;
};

// One line of the table. A unit that ends in "/s" is a speed, and any other a time.
struct Row {
  std::string work;            // "SGEMM 4096"
  std::string implementation;  // "gcac", "bit-planes", "textbook"
  double value = 0;
  std::string unit;
  double textbook = 0;
  Figure ceiling;
  std::vector<Figure> others;
  std::string remark;
};

// What a device can do in a second.
struct Ceilings {
  double bytes = 0;          // Copied, read plus written.
  double gates = 0;          // Of three inputs, on 32 bits.
  double multiply_adds = 0;  // Of f32.
  double look_ups = 0;       // In a GPU's shared memory.
};

class Bench {
 public:
  Bench(int ordinal, bool prefers_cpu) : ordinal_(ordinal), prefers_cpu_(prefers_cpu) {}

  int ordinal() const { return ordinal_; }
  // Opened on first use, so that workloads for the CPU need none.
  const cuda::Device& gpu();
  std::shared_ptr<Device> gpu_as_device();
  // For workloads that run on either.
  std::shared_ptr<Device> gpu_or_cpu() { return prefers_cpu_ ? open_cpu(0) : gpu_as_device(); }
  // Compiles one of this folder's .cu files, after `prefix`, with multiply-adds fused as nvcc would.
  cuda::Binary load(std::string_view file, std::string_view prefix = {});
  // The median time of work that is queued on the GPU, after one run to warm up.
  double median_seconds(const std::function<void()>& work, int repeats = 7);
  // Measured and printed on first use.
  const Ceilings& gpu_ceilings();

 private:
  int ordinal_;
  bool prefers_cpu_;
  std::optional<cuda::Device> gpu_;
  std::optional<Ceilings> gpu_ceilings_;
};

// The same two for either kind of device, by the host's clock.
std::unique_ptr<Library> load_on(Device& device, std::string_view file);
double median_seconds_on(Device& device, const std::function<void()>& work, int repeats = 3);

Ceilings measure_cpu_ceilings(int threads);

// A result is checked before it is timed. A wrong one ends the benchmark.
void verify(bool right, std::string_view what);
void report_columns();
void report(const Row& row);

void aig_workload(Bench& bench);
void ceilings_workload(Bench& bench);
void rules_workload(Bench& bench);
void everyday_workload(Bench& bench);
void drafts_workload(Bench& bench);
void idle_workload(Bench& bench);
void tuning_workload(Bench& bench);
void cpu_workload(Bench& bench);
void threads_workload(Bench& bench);
void textbook_workload(Bench& bench);
void matmul_workload(Bench& bench);
void soma_workload(Bench& bench);
void ssd_workload(Bench& bench);
void sweeps_workload(Bench& bench);

// After one run to warm up.
double median_of(int repeats, const std::function<double()>& measure);

}  // namespace gcac::benchmark
