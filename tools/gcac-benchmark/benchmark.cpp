#include "tools/gcac-benchmark/benchmark.hpp"

#include <algorithm>

#include "runtime/jit/compile.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/progress.hpp"
#include "tools/gcac/options/console.hpp"

namespace gcac::benchmark {
namespace {

std::string source_of(std::string_view file, std::string_view prefix = {}) {
  return with_includes(formatted("{}\n#include \"tools/gcac-benchmark/{}\"\n", prefix, file),
                       benchmark_files());
}

void print_line(std::string_view work, std::string_view implementation, std::string_view value,
                std::string_view unit, std::string_view textbook, std::string_view ceiling,
                std::string_view rest) {
  std::string line = formatted("{:<36} {:<16} {:>9} {:<8} {:<18} {:<29} {}", work, implementation, value,
                               unit, textbook, ceiling, rest);
  print(line.erase(line.find_last_not_of(' ') + 1) + "\n");
}

}  // namespace

double median_of(int repeats, const std::function<double()>& measure) {
  measure();
  std::vector<double> times(repeats);
  std::ranges::generate(times, measure);
  std::ranges::sort(times);
  return times[repeats / 2];
}

const cuda::Device& Bench::gpu() {
  if (!gpu_) {
    gpu_.emplace(ordinal_);
    print(
        formatted("# {}, {} multiprocessors\n", gpu_->properties().name, gpu_->properties().multiprocessors));
  }
  return *gpu_;
}

std::shared_ptr<Device> Bench::gpu_as_device() {
  gpu();
  return open_gpu(ordinal_);
}

cuda::Binary Bench::load(std::string_view file, std::string_view prefix) {
  return {gpu(), jit::compile_cuda(source_of(file, prefix), gpu().properties().sm, {.fuse = true}).image};
}

double Bench::median_seconds(const std::function<void()>& work, int repeats) {
  cuda::Timer timer(gpu());
  return median_of(repeats, [&] {
    timer.restart();
    work();
    return timer.seconds();
  });
}

std::unique_ptr<Library> load_on(Device& device, std::string_view file) {
  return device.load(device.target() == Target::Cuda
                         ? jit::compile_cuda(source_of(file), device.sm(), {.fuse = true}).image
                         : jit::compile_cpp(source_of(file), "native", {"-ffp-contract=fast"}));
}

double median_seconds_on(Device& device, const std::function<void()>& work, int repeats) {
  return median_of(repeats, [&] {
    const Stopwatch watch;
    work();
    device.finish();
    return watch.seconds();
  });
}

void verify(bool right, std::string_view what) {
  if (!right) throw Error(Status::Bug, formatted("error: {} gave a wrong result", what));
}

void report_columns() {
  print("# A ratio above 1 means that the row is faster than the figure after it.\n");
  print_line("# Work", "By", "Figure", "", "Textbook", "Ceiling", "Others");
}

void report(const Row& row) {
  const auto ratio = [&](double other) {
    return row.unit.ends_with("/s") ? row.value / other : other / row.value;
  };
  std::vector<std::string> rest;
  for (const auto& [name, value] : row.others)
    if (value > 0) rest.push_back(formatted("{:.3g} x {} {:.3g}", ratio(value), name, value));
  if (!row.remark.empty()) rest.push_back(row.remark);
  const auto& [limit, ceiling] = row.ceiling;
  print_line(row.work, row.implementation, formatted("{:.3g}", row.value), row.unit,
             row.textbook > 0 ? formatted("{:>5.3g} x {:.3g}", ratio(row.textbook), row.textbook) : "",
             ceiling > 0 ? formatted("{:>3.0f}% of {} {:.3g}", 100 * ratio(ceiling), limit, ceiling) : "",
             joined(rest, "; "));
}

}  // namespace gcac::benchmark
