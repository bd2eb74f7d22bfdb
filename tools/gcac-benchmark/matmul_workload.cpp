#include <dlfcn.h>

#include <cmath>
#include <numeric>
#include <random>

#include "runtime/jit/compile.hpp"
#include "runtime/kernels/matmul/gpu_product.hpp"
#include "runtime/support/error.hpp"
#include "tools/gcac-benchmark/benchmark.hpp"

namespace gcac::benchmark {
namespace {

// In its default mode, cuBLAS does not use TF32.
class Cublas {
 public:
  Cublas() : library_(dlopen(jit::find_cuda_library("cublas").c_str(), RTLD_NOW)) {
    call("cublasCreate_v2", &handle_);
  }
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas() { reinterpret_cast<int (*)(void*)>(dlsym(library_, "cublasDestroy_v2"))(handle_); }

  // It is column-major, so it is asked for the transpose of b a.
  void multiply(const cuda::Buffer& a, const cuda::Buffer& b, const cuda::Buffer& c, int n) const {
    const float one = 1;
    const float zero = 0;
    call("cublasSgemm_v2", handle_, 0, 0, n, n, n, &one, b.address(), n, a.address(), n, &zero, c.address(),
         n);
  }

 private:
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
    if (!function) throw machine_error("cuBLAS was not found; install the CUDA toolkit");
    if (const int code = function(arguments...)) throw machine_error("{} failed with code {}", name, code);
  }

  void* library_;
  void* handle_ = nullptr;
};

matmul::Matrix random_matrix(int n, unsigned seed) {
  matmul::Matrix matrix(n, n);
  std::minstd_rand random(seed);
  for (float& value : matrix.values()) value = float(random()) / 0x1p30F - 1;
  return matrix;
}

std::vector<double> times_vector(std::span<const float> matrix, const std::vector<double>& vector) {
  std::vector<double> product(vector.size());
  for (std::size_t row = 0; row < vector.size(); ++row)
    product[row] = std::inner_product(vector.begin(), vector.end(), &matrix[row * vector.size()], 0.0);
  return product;
}

// Freivalds' test: for random signs x, C x - A (B x) in f64 has the size of the error of the whole of C.
class ProductCheck {
 public:
  ProductCheck(const matmul::Matrix& a, const matmul::Matrix& b) : signs_(a.rows()) {
    std::minstd_rand random(3);
    for (double& sign : signs_) sign = random() & 1024 ? 1 : -1;
    exact_ = times_vector(a.values(), times_vector(b.values(), signs_));
  }

  double relative_error(const std::vector<float>& c) const {
    const std::vector<double> found = times_vector(c, signs_);
    double error = 0;
    double size = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      error += std::pow(found[i] - exact_[i], 2);
      size += std::pow(exact_[i], 2);
    }
    return std::sqrt(error / size);
  }

 private:
  std::vector<double> signs_;
  std::vector<double> exact_;
};

void compare_products(Bench& bench, const Cublas& cublas, const cuda::Kernel& textbook, int n) {
  const cuda::Device& gpu = bench.gpu();
  const matmul::Matrix host_a = random_matrix(n, 12345);
  const matmul::Matrix host_b = random_matrix(n, 54321);
  const ProductCheck check(host_a, host_b);
  const auto a = cuda::Buffer::of(gpu, host_a.values());
  const auto b = cuda::Buffer::of(gpu, host_b.values());
  cuda::Buffer c(gpu, a.size());
  double error = 0;
  const auto rate = [&](const std::string& name, int repeats, const std::function<void()>& work) {
    c.fill(0xFF);
    work();
    error = check.relative_error(c.download<float>());
    verify(error < 1e-5, name);
    return 2.0 * n * n * n / bench.median_seconds(work, repeats);
  };
  const double of_cublas = rate("cuBLAS", 9, [&] { cublas.multiply(a, b, c, n); });
  const double of_textbook = rate("the textbook product", 1, [&] {
    textbook.launch({{(n + 15) / 16, (n + 15) / 16}, {16, 16}}, a, b, c, n);
  });
  const matmul::GpuProduct product(gpu, {n, n, n}, matmul::choose_plan({n, n, n}, gpu.properties()));
  const double ours = rate("gcac matmul", 9, [&] { product.launch(a, b, c); });
  report({formatted("SGEMM {}", n),
          "gcac",
          ours,
          "FLOP/s",
          of_textbook,
          {"arithmetic", 2 * bench.gpu_ceilings().multiply_adds},
          {{"cuBLAS", of_cublas}},
          formatted("error {:.1e}", error)});
}

}  // namespace

void matmul_workload(Bench& bench) {
  const cuda::Kernel textbook = bench.load("matmul_baseline.cu").kernel("textbook_product");
  const Cublas cublas;
  for (const int n : {512, 1023, 1500, 4096, 8192}) compare_products(bench, cublas, textbook, n);
}

}  // namespace gcac::benchmark
