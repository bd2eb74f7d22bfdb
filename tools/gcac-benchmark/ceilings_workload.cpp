#include <array>
#include <numeric>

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

void copy_ceiling(Bench& bench) {
  const std::size_t size = std::min<std::size_t>(2ULL << 30, bench.gpu().free_memory() / 12 * 4);
  cuda::Buffer source(bench.gpu(), size);
  cuda::Buffer destination(bench.gpu(), size);
  source.fill_words(0x9E3779B9, 0, size);
  destination.copy_from(source);
  verify(first_element<std::uint32_t>(destination, size - 4) == 0x9E3779B9, "the copy");
  const double seconds = bench.median_seconds([&] { destination.copy_from(source); });
  report({"copy, bytes read plus written", "ceiling", 2.0 * double(size) / seconds, "B/s"});
}

}  // namespace

void ceilings_workload(Bench& bench) {
  copy_ceiling(bench);
  const cuda::Binary binary = bench.load("ceilings.cu");
  const int multiprocessors = bench.gpu().properties().multiprocessors;
  const cuda::Launch full{8 * multiprocessors, 256};
  const cuda::Buffer out(bench.gpu(), 4 * full.grid.x * full.block.x);
  const double operations = 64.0 * ceiling_rounds * double(full.grid.x * full.block.x);

  const auto logic = [&, kernel = binary.kernel("logic")] { kernel.launch(full, out, ceiling_rounds); };
  logic();
  verify(first_element<std::uint32_t>(out) == logic_of_first_thread(), "the logic kernel");
  report({"three-input logic, 32 bits", "ceiling", operations / bench.median_seconds(logic), "words/s"});

  const auto arithmetic = [&, kernel = binary.kernel("multiply_add")] {
    kernel.launch(full, out, ceiling_rounds, 1.0F);
  };
  arithmetic();
  verify(first_element<float>(out) == 28 + 64 * ceiling_rounds, "the multiply-add kernel");
  report({"multiply-add, f32", "ceiling", 2 * operations / bench.median_seconds(arithmetic), "FLOP/s"});

  const cuda::Kernel nothing = binary.kernel("nothing");
  const double thousand = bench.median_seconds([&] {
    for (int i = 0; i < 1000; ++i) nothing.launch({multiprocessors, 256});
  });
  report({"one kernel launch", "ceiling", thousand * 1e3, "us"});
}

}  // namespace gcac::benchmark
