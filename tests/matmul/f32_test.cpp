#include <cmath>
#include <random>

#include "runtime/kernels/matmul/cpu_product.hpp"
#include "runtime/kernels/matmul/gpu_product.hpp"
#include "tests/support/catch.hpp"

namespace gcac::matmul {
namespace {

using enum io::Element;

// Random operands, and their product by the definition, in f64.
struct Example {
  explicit Example(const Dimensions& size, float lowest = -1)
      : a(F32, size.rows, size.depth), b(F32, size.depth, size.columns), exact(size.rows * size.columns) {
    std::mt19937 random(size.depth);
    std::uniform_real_distribution<float> uniform(lowest, 1);
    for (float& value : a.values<float>()) value = uniform(random);
    for (float& value : b.values<float>()) value = uniform(random);
    for (std::int64_t i = 0; i < size.rows; ++i)
      for (std::int64_t k = 0; k < size.depth; ++k)
        for (std::int64_t j = 0; j < size.columns; ++j)
          exact[i * size.columns + j] += double(a.at<float>(i, k)) * b.at<float>(k, j);
  }

  // The worst element's, relative to the largest.
  double error(std::span<const float> found) const {
    double worst = 0;
    double largest = 1e-30;
    for (std::size_t i = 0; i < exact.size(); ++i) {
      worst = std::isnan(found[i]) ? HUGE_VAL : std::max(worst, std::abs(found[i] - exact[i]));
      largest = std::max(largest, std::abs(exact[i]));
    }
    return worst / largest;
  }

  Matrix a, b;
  std::vector<double> exact;
};

constexpr Dimensions awkward_sizes[] = {{1, 1, 1},      {1, 300, 7},     {300, 1, 9},   {7, 33, 257},
                                        {129, 260, 17}, {250, 515, 100}, {128, 256, 64}};

TEST_CASE("the CPU's product is right at every vector width") {
  for (const Dimensions& size : awkward_sizes) {
    const Example example(size);
    for (const cpu::Level& level : cpu::levels()) {
      if (!cpu::runs(level.march)) continue;
      CAPTURE(size.rows, size.columns, size.depth, level.march);
      Matrix c(F32, size.rows, size.columns);
      multiply_on_cpu(example.a, example.b, c, {}, level);
      CHECK(example.error(c.values<float>()) < 2e-6);
    }
  }
}

void check_long_sum(const std::function<void(const Example&, Matrix&)>& multiply) {
  const Example example({2, 3, 1'000'003}, 0);
  Matrix c(F32, 2, 3);
  multiply(example, c);
  CHECK(example.error(c.values<float>()) < 1e-5);
}

TEST_CASE("a sum of a million terms stays accurate on the CPU") {
  check_long_sum([](const Example& example, Matrix& c) { multiply_on_cpu(example.a, example.b, c); });
}

TEST_CASE("a sum of a million terms stays accurate on the GPU", "[gpu]") {
  check_long_sum(
      [](const Example& example, Matrix& c) { multiply_on_gpu(cuda::Device(), example.a, example.b, c); });
}

TEST_CASE("every tiling is right on ragged shapes, whole and in slices", "[gpu]") {
  const cuda::Device device;
  for (const Dimensions& size : awkward_sizes) {
    const Example example(size);
    const auto a = cuda::Buffer::of(device, example.a.values<float>());
    const auto b = cuda::Buffer::of(device, example.b.values<float>());
    cuda::Buffer c(device, 4 * example.exact.size());
    for (const Tiling& tiling : tilings(F32))
      for (const std::int64_t slice_depth : {32, 1024}) {
        if (tiling.shared_bytes() > device.properties().shared_per_block) continue;
        CAPTURE(size.rows, size.columns, size.depth, tiling.rows(), tiling.columns(), slice_depth);
        c.fill(0xFF);
        GpuProduct(device, size, {tiling, slice_depth}).launch(a, b, c);
        CHECK(example.error(c.download<float>()) < 2e-6);
      }
  }
}

}  // namespace
}  // namespace gcac::matmul
