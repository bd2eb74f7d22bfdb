#pragma once

// A family of workloads is one file, NAME_workload.cpp, with a line here and a line in main.cpp. The .cu
// files in this folder hold the baselines.

#include <functional>

#include "runtime/cuda/kernel.hpp"
#include "runtime/support/embedded.hpp"

namespace gcac {
std::span<const EmbeddedFile> benchmark_files();
}

namespace gcac::benchmark {

// One line of the table.
struct Row {
  std::string work;            // "SGEMM 4096"
  std::string implementation;  // "gcac", "textbook", "cuBLAS"
  double value = 0;
  std::string unit;
  std::string remark;  // "97% of cuBLAS"
};

class Bench {
 public:
  explicit Bench(int ordinal) : ordinal_(ordinal) {}

  int ordinal() const { return ordinal_; }
  // Opened on first use, so that workloads for the CPU need none.
  const cuda::Device& gpu();
  // Compiles one of this folder's .cu files, after `prefix`, with multiply-adds fused as nvcc would.
  cuda::Binary load(std::string_view file, std::string_view prefix = {});
  // The median time of work that is queued on the GPU, after one run to warm up.
  double median_seconds(const std::function<void()>& work, int repeats = 7);

 private:
  int ordinal_;
  std::optional<cuda::Device> gpu_;
};

// A result is checked before it is timed. A wrong one ends the benchmark.
void verify(bool right, std::string_view what);
void report(const Row& row);

void aig_workload(Bench& bench);
void ceilings_workload(Bench& bench);
void rules_workload(Bench& bench);
void cpu_workload(Bench& bench);
void textbook_workload(Bench& bench);
void matmul_workload(Bench& bench);
void soma_workload(Bench& bench);
void ssd_workload(Bench& bench);

}  // namespace gcac::benchmark
