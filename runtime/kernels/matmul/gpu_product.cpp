#include "runtime/kernels/matmul/gpu_product.hpp"
#include "runtime/support/numbers.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/jit/compile.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/pacer.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::matmul {
namespace {

using enum io::Element;

// Speeds are TFLOP/s at 8192 on an H200. Tiles of several sizes let a product fill its last wave of blocks.
constexpr Tiling f32_tilings[] = {
    {F32, 2, 4, 16, 8, 16, 3, 1, 51.9},  // 128 by 256
    {F32, 2, 2, 12, 12, 8, 3, 2, 48.4},  // 96 by 192
    {F32, 2, 2, 8, 8, 16, 3, 4, 49.8},   // 64 by 128
    {F32, 2, 2, 4, 4, 16, 3, 4, 36.4},   // 32 by 64
};

// These are at 4096.
constexpr Tiling f64_tilings[] = {
    {F64, 2, 4, 8, 8, 16, 4, 1, 61.6},  // 128 by 128
    {F64, 2, 2, 4, 8, 16, 3, 3, 56.4},  // 64 by 64
    {F64, 2, 2, 2, 4, 16, 3, 4, 37.1},  // 32 by 32
};

// The rounding error of a sum in f32 grows with its length. At this one it is about 2e-6.
constexpr std::int64_t deepest_slice = 16384;
constexpr std::int64_t most_slices = 65535;
static_assert(longest_side <= most_slices * f64_slice_depth);

std::int64_t tile_count(const Dimensions& size, const Tiling& tiling) {
  return divide_up(size.rows, tiling.rows()) * divide_up(size.columns, tiling.columns());
}

std::int64_t slice_count(const Dimensions& size, const Plan& plan) {
  return divide_up(size.depth, plan.slice_depth);
}

double slice_bytes(const Dimensions& size, const Plan& plan) {
  const std::int64_t slices = slice_count(size, plan);
  if (slices == 1) return 0;
  return io::bytes_of(plan.tiling.element) * double(slices) * double(size.rows) * double(size.columns);
}

// In microseconds on that card. Only the order of the plans matters, and that carries over to other cards.
double estimated_time(const Dimensions& size, const Plan& plan, int multiprocessors) {
  const Tiling& tiling = plan.tiling;
  const double blocks_each =
      double(divide_up(tile_count(size, tiling) * slice_count(size, plan), multiprocessors));
  // Filling the pipeline and storing the tile cost about as much as 48 more steps.
  const double operations =
      2.0 * tiling.rows() * tiling.columns() * double(plan.slice_depth + 48) * blocks_each;
  // With fewer than eight warps a multiprocessor cannot hide all its latencies.
  const double busy = blocks_each * tiling.threads() < 256 ? 0.9 : 1;
  const double adding = slice_count(size, plan) == 1 ? 0 : 3 + slice_bytes(size, plan) / 2e6;
  return operations / (busy * tiling.speed * 1e6 / 132) + adding;
}

std::vector<std::int64_t> possible_slice_depths(const Dimensions& size, const Tiling& tiling,
                                                int multiprocessors) {
  if (tiling.is_f64()) return {std::min(size.depth, f64_slice_depth)};
  const std::int64_t fewest = std::min(divide_up(size.depth, deepest_slice), most_slices);
  const std::int64_t most = std::min(fewest + 4 * multiprocessors, most_slices);
  std::vector<std::int64_t> depths;
  for (std::int64_t slices = fewest; slices <= most; ++slices)
    depths.push_back(divide_up(divide_up(size.depth, slices), tiling.slab) * tiling.slab);
  return depths;
}

// Whether rows can be copied 16 bytes at a time. In f32 those of A never are, since they are transposed.
bool is_aligned(const Dimensions& size, const Tiling& tiling) {
  return tiling.is_f64() ? size.columns % 2 == 0 && size.depth % 2 == 0 : size.columns % 4 == 0;
}

}  // namespace

std::span<const Tiling> tilings(io::Element element) {
  return element == F64 ? std::span<const Tiling>(f64_tilings) : f32_tilings;
}

std::string gemm_source(const Tiling& tiling, bool aligned) {
  return with_includes(
      formatted("#define REAL {}\n#define WARP_ROWS {}\n#define WARP_COLUMNS {}\n#define THREAD_ROWS {}\n"
                "#define THREAD_COLUMNS {}\n#define SLAB {}\n#define STAGES {}\n#define RESIDENT_BLOCKS {}\n"
                "#define ACCESS_WIDTH {}\n#include \"runtime/kernels/matmul/{}.cuh\"\n"
                "#include \"runtime/kernels/matmul/gemm.cu\"\n",
                tiling.is_f64() ? "double" : "float", tiling.warp_rows, tiling.warp_columns,
                tiling.thread_rows, tiling.thread_columns, tiling.slab, tiling.stages, tiling.resident_blocks,
                aligned ? 16 / io::bytes_of(tiling.element) : 1, tiling.is_f64() ? "dgemm" : "sgemm"),
      matmul_files());
}

Plan choose_plan(io::Element element, const Dimensions& size, const cuda::Properties& gpu) {
  Plan best{};
  double best_time = HUGE_VAL;
  for (const Tiling& tiling : tilings(element)) {
    if (tiling.shared_bytes() > gpu.shared_per_block) continue;
    for (const std::int64_t slice_depth : possible_slice_depths(size, tiling, gpu.multiprocessors)) {
      const Plan plan{tiling, slice_depth};
      if (const double time = estimated_time(size, plan, gpu.multiprocessors); time < best_time)
        best = plan, best_time = time;
    }
  }
  return best;
}

GpuProduct::GpuProduct(const cuda::Device& device, const Dimensions& size, const Plan& plan)
    : device_(device),
      size_(size),
      plan_(plan),
      binary_(device, jit::compile_cuda(gemm_source(plan.tiling, is_aligned(size, plan.tiling)),
                                        device.properties().sm)
                          .image),
      multiply_(binary_.kernel("multiply")),
      add_slices_(binary_.kernel("add_slices")),
      slices_(device, std::size_t(slice_bytes(size, plan))) {}

void GpuProduct::launch(const cuda::Buffer& a, const cuda::Buffer& b, cuda::Buffer& c) const {
  const Tiling& tiling = plan_.tiling;
  const std::int64_t slices = slice_count(size_, plan_), bytes = io::bytes_of(tiling.element);
  const auto launch_rows = [&](std::int64_t first, std::int64_t last) {
    const Dimensions band = {last - first, size_.columns, size_.depth};
    const std::uint64_t product = c.address(first * band.columns * bytes);
    multiply_.launch(
        {{tile_count(band, tiling), slices}, tiling.threads(), std::size_t(tiling.shared_bytes())},
        a.address(first * band.depth * bytes), b, slices == 1 ? product : slices_.address(), int(band.rows),
        int(band.columns), int(band.depth), int(plan_.slice_depth));
    const std::int64_t count = band.rows * band.columns;
    if (slices > 1) add_slices_.launch({divide_up(count, 256), 256}, slices_, product, count, int(slices));
  };
  if (!device_.properties().has_watchdog) return launch_rows(0, size_.rows);
  // A tenth of a second of the slowest cards' f64.
  constexpr double least_multiply_adds = 2e9;
  Pacer pacer(least_multiply_adds, [&, clock = Stopwatch()] {
    device_.synchronize();
    return clock.seconds();
  });
  pacer.run({0, size_.rows, tiling.rows(), double(size_.columns) * double(size_.depth)}, launch_rows);
}

Times multiply_on_gpu(const cuda::Device& device, const Matrix& a, const Matrix& b, Matrix& c) {
  if (a.bytes().empty() || b.bytes().empty()) return {};
  const Dimensions size{a.rows(), b.columns(), a.columns()};
  const Plan plan = choose_plan(c.element(), size, device.properties());
  device.require_memory(
      double(a.bytes().size() + b.bytes().size() + c.bytes().size()) + slice_bytes(size, plan),
      "the product");
  const Stopwatch compiling;
  const GpuProduct product(device, size, plan);
  Times times{compiling.seconds()};
  const auto a_buffer = cuda::Buffer::of(device, a.bytes());
  const auto b_buffer = cuda::Buffer::of(device, b.bytes());
  cuda::Buffer c_buffer(device, c.bytes().size());
  cuda::Timer timer(device);
  product.launch(a_buffer, b_buffer, c_buffer);
  times.run_seconds = timer.seconds();
  c_buffer.download(c.bytes().data(), c_buffer.size());
  return times;
}

}  // namespace gcac::matmul
