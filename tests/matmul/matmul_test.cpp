#include <cmath>
#include <filesystem>
#include <random>

#include "runtime/io/array.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/kernels/matmul/cpu_product.hpp"
#include "runtime/kernels/matmul/gpu_product.hpp"
#include "runtime/kernels/matmul/matrix_market.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::matmul {
namespace {

using testing::contains;
using testing::error_of;
using Values = std::vector<float>;

// Random operands, and their product by the definition, in f64.
struct Example {
  explicit Example(const Dimensions& size, float lowest = -1)
      : a(size.rows, size.depth), b(size.depth, size.columns), exact(size.rows * size.columns) {
    std::mt19937 random(size.depth);
    std::uniform_real_distribution<float> uniform(lowest, 1);
    for (float& value : a.values()) value = uniform(random);
    for (float& value : b.values()) value = uniform(random);
    for (std::int64_t i = 0; i < size.rows; ++i)
      for (std::int64_t k = 0; k < size.depth; ++k)
        for (std::int64_t j = 0; j < size.columns; ++j)
          exact[i * size.columns + j] += double(a.at(i, k)) * b.at(k, j);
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
      Matrix c(size.rows, size.columns);
      multiply_on_cpu(example.a, example.b, c, {}, level);
      CHECK(example.error(c.values()) < 2e-6);
    }
  }
}

void check_long_sum(const std::function<void(const Example&, Matrix&)>& multiply) {
  const Example example({2, 3, 1'000'003}, 0);
  Matrix c(2, 3);
  multiply(example, c);
  CHECK(example.error(c.values()) < 1e-5);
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
    const auto a = cuda::Buffer::of(device, example.a.values());
    const auto b = cuda::Buffer::of(device, example.b.values());
    cuda::Buffer c(device, 4 * example.exact.size());
    for (const Tiling& tiling : tilings())
      for (const std::int64_t slice_depth : {32, 1024}) {
        CAPTURE(size.rows, size.columns, size.depth, tiling.rows(), tiling.columns(), slice_depth);
        c.fill(0xFF);
        GpuProduct(device, size, {tiling, slice_depth}).launch(a, b, c);
        CHECK(example.error(c.download<float>()) < 2e-6);
      }
  }
}

TEST_CASE("every tiling compiles without spills", "[nvrtc]") {
  for (const Tiling& tiling : tilings())
    for (const jit::KernelResources& kernel : jit::compile_cuda(sgemm_source(tiling, true), 90).kernels)
      CHECK(kernel.stack_bytes == 0);
  // This one has no asynchronous copies.
  CHECK(jit::compile_cuda(sgemm_source(tilings().back(), false), 75).kernels.size() == 2);
}

TEST_CASE("the plan follows the shape") {
  const cuda::Properties card{.multiprocessors = 132, .shared_per_block = 232448};
  CHECK(choose_plan({8192, 8192, 8192}, card).slice_depth == 8192);
  CHECK(choose_plan({8192, 8192, 8192}, card).tiling.rows() >= 128);
  CHECK(choose_plan({8192, 8192, 100'000}, card).slice_depth <= 16384);
  CHECK(choose_plan({16, 16, 100'000}, card).slice_depth < 1000);
}

Values market(const std::string& kind, const std::string& body) {
  const Matrix matrix = parse_matrix_market("%%MatrixMarket matrix " + kind + "\n" + body, "m.mtx");
  return {matrix.values().begin(), matrix.values().end()};
}

TEST_CASE("Matrix Market files of every kind are read") {
  CHECK(market("array real general", "2 3\n1\n2\n3\n4\n5\n6\n") == Values{1, 3, 5, 2, 4, 6});
  CHECK(market("array integer symmetric", "2 2\n1\n2\n3") == Values{1, 2, 2, 3});
  CHECK(market("array real skew-symmetric", "3 3\n1\n2\n3\n") == Values{0, -1, -2, 1, 0, -3, 2, 3, 0});
  CHECK(market("coordinate pattern symmetric", "2 2 2\n2 1\n2 2\n") == Values{0, 1, 1, 1});
  CHECK(market("coordinate real general", "1 2 2\n1 2 0.5\n1 2 2\n") == Values{0, 2.5});
  CHECK(market("coordinate real general", "1 2 0\n") == Values{0, 0});
  CHECK(market("COORDINATE Real General \r", "%\r\n\r\n 1\t1  1\r\n% note\r\n1 1 +1.5D+01\r\n\r\n") ==
        Values{15});
}

TEST_CASE("a faulty Matrix Market file is refused at its line") {
  const std::string sparse = "coordinate real general";
  const std::string cases[][3] = {
      {"coordinate complex general", "1 1 0\n", "m.mtx:1: error: found 'complex'"},
      {"array pattern general", "1 1\n", "m.mtx:1: error: a pattern must be in coordinate form"},
      {"array real", "1 1\n", "m.mtx:1: error: expected a first line"},
      {sparse, "2 2\n", "m.mtx:2: error: expected the size"},
      {sparse, "2 2 1\n0 1 1\n", "m.mtx:3: error: the row index is '0'"},
      {sparse, "2 2 1\n\n1 3 1\n", "m.mtx:4: error: the column index is '3'"},
      {sparse, "2 2 1\n1 1 1,5\n", "m.mtx:3: error: expected a number, but found '1,5'"},
      {sparse, "2 2 1\n1 1 1e39\n", "too large for a 32-bit real"},
      {sparse, "2 2 1\n1 1\n", "expected a row, a column and a value"},
      {sparse, "2 2 2\n1 1 1\n", "ends after 1 of its 2 entries"},
      {sparse, "2 2 1\n1 1 1\n2 2 1\n", "m.mtx:4: error: there are more than the 1 entries"},
      {sparse, "1000000000 1000000000 0\n", "needs 4 EB of memory"},
      {"array real general", "100000 100000\n1\n", "far too short for its 10000000000 entries"},
      {"array real symmetric", "2 3\n", "must be square"},
      {"coordinate real symmetric", "2 2 2\n2 1 5\n1 2 5\n", "m.mtx:4: error: this entry or its mirror"},
      {"coordinate real skew-symmetric", "2 2 1\n1 1 5\n", "zeros on its diagonal"}};
  for (const auto& example : cases) {
    const std::string error = error_of([&] { market(example[0], example[1]); });
    CAPTURE(error);
    CHECK(contains(error, example[2]));
  }
}

void check_command(const std::string& backend) {
  const testing::Scratch files;
  const auto multiply = [&](const char* a, const char* b, const char* c) {
    return testing::gcac({"matmul", files.path(a), files.path(b), "-o", files.path(c), "--backend", backend,
                          "--stats", files.path("stats")});
  };
  files.write("a.csv", "1,2,3\n4,5,6\n");
  files.write("b.mtx", "%%MatrixMarket matrix coordinate real general\n3 2 3\n1 1 1\n2 2 0.5\n3 1 -1\n");
  files.write("identity.csv", "1,0\n0,1\n");
  CHECK(multiply("a.csv", "b.mtx", "c.npy").out.empty());
  CHECK(contains(files.read("stats"), "\"backend\": \"" + backend));
  multiply("c.npy", "identity.csv", "c.mtx");
  CHECK(files.read("c.mtx") == "%%MatrixMarket matrix array real general\n2 2\n-2\n-2\n1\n2.5\n");
  multiply("identity.csv", "c.mtx", "c.csv");
  CHECK(files.read("c.csv") == "-2,1\n-2,2.5\n");

  const auto vector = io::create_array(files.path("v.npy"), {io::Element::F32, {3}});
  vector->write(std::as_bytes(std::span<const float>(Values{1, 10, 100})));
  vector->commit();
  multiply("a.csv", "v.npy", "w.npy");
  CHECK(io::open_array(files.path("w.npy"))->layout().shape == io::Shape{2});
  CHECK(io::open_array(files.path("w.npy"))->read_all<float>() == Values{321, 654});

  files.write("wide.mtx", "%%MatrixMarket matrix array real general\n0 2\n");
  files.write("tall.mtx", "%%MatrixMarket matrix array real general\n1 0\n");
  multiply("tall.mtx", "wide.mtx", "zero.csv");
  CHECK(files.read("zero.csv") == "0,0\n");

  const testing::Outcome mismatch = multiply("a.csv", "identity.csv", "none.csv");
  CHECK(mismatch.status == 1);
  CHECK(contains(mismatch.err, "its shape (2, 3) does not suit the shape (2, 2)"));
  CHECK(!std::filesystem::exists(files.path("none.csv")));
  CHECK(multiply("a.csv", "b.mtx", "c.doc").status == 2);
  CHECK(multiply("absent.csv", "b.mtx", "absent/c.csv").status == 3);
}

TEST_CASE("the matmul command passes between formats on the CPU") { check_command("cpu"); }
TEST_CASE("the matmul command passes between formats on the GPU", "[gpu]") { check_command("cuda"); }

}  // namespace
}  // namespace gcac::matmul
