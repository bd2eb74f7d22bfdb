#include <array>
#include <numeric>

#include "runtime/support/format.hpp"
#include "tools/gcac-benchmark/benchmark.hpp"

namespace gcac::benchmark {
namespace {

constexpr int ceiling_rounds = 4096;

template <class T>
T first_element(const cuda::Buffer& buffer, std::size_t offset = 0) {
  T value{};
  buffer.download(&value, sizeof value, offset);
  return value;
}

std::uint32_t logic_of_first_thread() {
  std::array<std::uint32_t, 8> chains{};
  for (std::uint32_t k = 0; k < 8; ++k) chains[k] = k * 0x9E3779B9;
  for (int k = 0; k < 64 * ceiling_rounds; ++k) chains[k % 8] ^= chains[(k + 3) % 8] ^ chains[(k + 5) % 8];
  return std::reduce(chains.begin(), chains.end());
}

double copy_ceiling(Bench& bench) {
  const std::size_t size = std::min<std::size_t>(2ULL << 30, bench.gpu().free_memory() / 12 * 4);
  cuda::Buffer source(bench.gpu(), size);
  cuda::Buffer destination(bench.gpu(), size);
  source.fill_words(0x9E3779B9, 0, size);
  destination.copy_from(source);
  verify(first_element<std::uint32_t>(destination, size - 4) == 0x9E3779B9, "the copy");
  return 2.0 * double(size) / bench.median_seconds([&] { destination.copy_from(source); });
}

void report_ceilings(const Ceilings& ceilings, const std::string& by) {
  report({"Copy, bytes read plus written", by, ceilings.bytes, "B/s"});
  report({"Three-input logic, 32 bits", by, ceilings.gates, "words/s"});
  report({"Multiply-add, f32", by, 2 * ceilings.multiply_adds, "FLOP/s"});
}

// What the CPU's kernels leave, from chains that start as 0, 1, 2 and so on.
constexpr int cpu_chains = 12;
std::uint32_t logic_of_first_lane() {
  std::array<std::uint32_t, cpu_chains> chains{};
  std::iota(chains.begin(), chains.end(), 0);
  for (int k = 0; k < cpu_chains * ceiling_rounds; ++k)
    chains[k % cpu_chains] ^= chains[(k + 5) % cpu_chains] | ~chains[(k + 6) % cpu_chains];
  return std::reduce(chains.begin(), chains.end());
}

}  // namespace

const Ceilings& Bench::gpu_ceilings() {
  if (gpu_ceilings_) return *gpu_ceilings_;
  const cuda::Binary binary = load("ceilings.cu");
  const int multiprocessors = gpu().properties().multiprocessors;
  const cuda::Launch full{8 * multiprocessors, 256};
  const cuda::Buffer out(gpu(), 4 * full.grid.x * full.block.x);
  const auto rate = [&](const std::string& name, auto expected, auto... more) {
    const auto work = [&, kernel = binary.kernel(name)] {
      kernel.launch(full, out, ceiling_rounds, more...);
    };
    work();
    verify(first_element<decltype(expected)>(out) == expected, formatted("the kernel {}", name));
    return 64.0 * ceiling_rounds * double(full.grid.x * full.block.x) / median_seconds(work);
  };
  gpu_ceilings_ = {copy_ceiling(*this), rate("logic", logic_of_first_thread()),
                   rate("multiply_add", float(28 + 64 * ceiling_rounds), 1.0F), rate("look_up", 32 * 28)};
  report_ceilings(*gpu_ceilings_, "ceiling");
  report({"Look-ups in shared memory", "ceiling", gpu_ceilings_->look_ups, "words/s"});

  const cuda::Kernel nothing = binary.kernel("nothing");
  const double thousand = median_seconds([&] {
    for (int i = 0; i < 1000; ++i) nothing.launch({multiprocessors, 256});
  });
  report({"One kernel launch", "ceiling", thousand * 1e3, "us"});
  return *gpu_ceilings_;
}

Ceilings measure_cpu_ceilings(int threads) {
  constexpr std::int64_t words = 1 << 26, task_words = 1 << 16;
  const std::shared_ptr<Device> cpu = open_cpu(threads);
  const std::unique_ptr<Library> library = load_on(*cpu, "ceilings_cpu.hpp");
  const std::unique_ptr<Memory> in = cpu->allocate(4 * words), out = cpu->allocate(4 * words);
  std::vector<std::uint32_t> numbers(task_words);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (std::size_t at = 0; at < in->size(); at += 4 * task_words)
    in->upload(at, std::as_bytes(std::span(numbers)));
  // The seconds, and the word after the one that is checked.
  const auto measure = [&](const std::string& name, std::int64_t tasks, std::int64_t size, std::int64_t place,
                           std::uint32_t expected) {
    const auto work = [&, kernel = std::shared_ptr(library->function(name))] {
      kernel->launch({.work = double(tasks * size)}, std::array{out->address(), in->address(), tasks, size});
    };
    work();
    std::array<std::uint32_t, 2> found{};
    out->download(4 * place, std::as_writable_bytes(std::span(found)));
    verify(found[0] == expected, formatted("the kernel {}", name));
    return std::pair(median_seconds_on(*cpu, work), found[1]);
  };
  const auto rate = [&](const std::string& name, std::uint32_t expected) {
    const std::int64_t tasks = 1024 * std::int64_t(threads);
    const auto [seconds, lanes] = measure(name, tasks, ceiling_rounds, 2 * (tasks - 1), expected);
    return double(tasks * ceiling_rounds * cpu_chains * lanes) / seconds;
  };
  const Ceilings ceilings = {
      8.0 * words / measure("copy", words / task_words, task_words, words - 2, task_words - 2).first,
      rate("logic", logic_of_first_lane()), rate("multiply_add", 66 + cpu_chains * ceiling_rounds)};
  report_ceilings(ceilings, cpu->name());
  return ceilings;
}

void ceilings_workload(Bench& bench) { bench.gpu_ceilings(); }

}  // namespace gcac::benchmark
