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

template <class Real>
constexpr bool is_f64 = std::is_same_v<Real, double>;

// In its default mode, cuBLAS does not use TF32.
class Cublas {
 public:
  Cublas() {
    const std::vector<std::string> paths = jit::find_cuda_libraries("cublas");
    if (!paths.empty()) library_ = dlopen(paths[0].c_str(), RTLD_NOW);
    call("cublasCreate_v2", &handle_);
  }
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas() { reinterpret_cast<int (*)(void*)>(dlsym(library_, "cublasDestroy_v2"))(handle_); }

  // It is column-major, so it is asked for the transpose of b a.
  template <class Real>
  void multiply(const cuda::Buffer& a, const cuda::Buffer& b, const cuda::Buffer& c, int n) const {
    const Real one = 1;
    const Real zero = 0;
    call(is_f64<Real> ? "cublasDgemm_v2" : "cublasSgemm_v2", handle_, 0, 0, n, n, n, &one, b.address(), n,
         a.address(), n, &zero, c.address(), n);
  }

 private:
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
    if (!function) throw machine_error("cuBLAS was not found; install the CUDA toolkit");
    if (const int code = function(arguments...)) throw machine_error("{} failed with code {}", name, code);
  }

  void* library_ = nullptr;
  void* handle_ = nullptr;
};

// In f64 a second draw fills the low bits.
template <class Real>
std::vector<Real> random_matrix(int n, unsigned seed) {
  std::vector<Real> matrix(std::size_t(n) * n);
  std::minstd_rand random(seed);
  for (Real& value : matrix) {
    value = Real(random()) / 0x1p30F - 1;
    if (is_f64<Real>) value += Real(random()) / 0x1p61F;
  }
  return matrix;
}

// Wider than either precision that it checks.
using Wide = long double;

template <class Real>
std::vector<Wide> times_vector(const std::vector<Real>& matrix, const std::vector<Wide>& vector) {
  std::vector<Wide> product(vector.size());
  for (std::size_t row = 0; row < vector.size(); ++row)
    product[row] = std::inner_product(vector.begin(), vector.end(), &matrix[row * vector.size()], Wide(0));
  return product;
}

// Freivalds' test: for random signs x, C x - A (B x) has the size of the error of the whole of C.
template <class Real>
class ProductCheck {
 public:
  ProductCheck(const std::vector<Real>& a, const std::vector<Real>& b, int n) : signs_(n) {
    std::minstd_rand random(3);
    for (Wide& sign : signs_) sign = random() & 1024 ? 1 : -1;
    exact_ = times_vector(a, times_vector(b, signs_));
  }

  double relative_error(const std::vector<Real>& c) const {
    const std::vector<Wide> found = times_vector(c, signs_);
    Wide error = 0;
    Wide size = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      error += std::pow(found[i] - exact_[i], 2);
      size += std::pow(exact_[i], 2);
    }
    return double(std::sqrt(error / size));
  }

 private:
  std::vector<Wide> signs_;
  std::vector<Wide> exact_;
};

template <class Real>
void compare_products(Bench& bench, const Cublas& cublas, const cuda::Kernel& textbook, int n) {
  const cuda::Device& gpu = bench.gpu();
  const std::vector<Real> host_a = random_matrix<Real>(n, 12345);
  const std::vector<Real> host_b = random_matrix<Real>(n, 54321);
  const ProductCheck check(host_a, host_b, n);
  const auto a = cuda::Buffer::of(gpu, host_a);
  const auto b = cuda::Buffer::of(gpu, host_b);
  cuda::Buffer c(gpu, a.size());
  double error = 0;
  const auto rate = [&](const std::string& name, int repeats, const std::function<void()>& work) {
    c.fill(0xFF);
    work();
    error = check.relative_error(c.download<Real>());
    verify(error < 100 * std::numeric_limits<Real>::epsilon(), name);
    return 2.0 * n * n * n / bench.median_seconds(work, repeats);
  };
  const double of_cublas = rate("cuBLAS", 9, [&] { cublas.multiply<Real>(a, b, c, n); });
  const double of_textbook = rate("the textbook product", 1, [&] {
    textbook.launch({{(n + 15) / 16, (n + 15) / 16}, {16, 16}}, a, b, c, n);
  });
  const matmul::GpuProduct product(gpu, {n, n, n},
                                   matmul::choose_plan(io::element_of<Real>(), {n, n, n}, gpu.properties()));
  const double ours = rate("gcac matmul", 9, [&] { product.launch(a, b, c); });
  report({formatted("{} {}", is_f64<Real> ? "DGEMM" : "SGEMM", n),
          "gcac",
          ours,
          "FLOP/s",
          of_textbook,
          is_f64<Real> ? Figure() : Figure{"arithmetic", 2 * bench.gpu_ceilings().multiply_adds},
          {{"cuBLAS", of_cublas}},
          formatted("error {:.1e}", error)});
}

template <class Real>
void compare_at_all_sizes(Bench& bench, const Cublas& cublas) {
  const std::string prefix = formatted("using Real = {};\n", is_f64<Real> ? "double" : "float");
  const cuda::Kernel textbook = bench.load("matmul_baseline.cu", prefix).kernel("textbook_product");
  for (const int n : {512, 1023, 1500, 4096, 8192}) compare_products<Real>(bench, cublas, textbook, n);
}

}  // namespace

void matmul_workload(Bench& bench) {
  bench.gpu().activate();  // cuBLAS takes the current device.
  const Cublas cublas;
  compare_at_all_sizes<float>(bench, cublas);
  compare_at_all_sizes<double>(bench, cublas);
}

}  // namespace gcac::benchmark
