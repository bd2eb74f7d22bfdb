#include "tools/gcac-benchmark/benchmark.hpp"

#include <algorithm>

#include "runtime/jit/compile.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace gcac::benchmark {

const cuda::Device& Bench::gpu() {
  if (!gpu_) {
    gpu_.emplace(ordinal_);
    print(
        formatted("# {}, {} multiprocessors\n", gpu_->properties().name, gpu_->properties().multiprocessors));
  }
  return *gpu_;
}

cuda::Binary Bench::load(std::string_view file, std::string_view prefix) {
  const std::string source =
      with_includes(formatted("{}\n#include \"tools/gcac-benchmark/{}\"\n", prefix, file), benchmark_files());
  return {gpu(), jit::compile_cuda(source, gpu().properties().sm, {.fuse = true}).image};
}

double Bench::median_seconds(const std::function<void()>& work, int repeats) {
  cuda::Timer timer(gpu());
  work();
  std::vector<double> times(repeats);
  for (double& time : times) {
    timer.restart();
    work();
    time = timer.seconds();
  }
  std::ranges::sort(times);
  return times[repeats / 2];
}

void verify(bool right, std::string_view what) {
  if (!right) throw Error(Status::Bug, formatted("error: {} gave a wrong result", what));
}

void report(const Row& row) {
  print(formatted("{:<36} {:<16} {:>10.4g} {:<10} {}\n", row.work, row.implementation, row.value, row.unit,
                  row.remark));
}

}  // namespace gcac::benchmark
