#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <numbers>
#include <vector>

#include "runtime/cpu/library.hpp"
#include "runtime/cuda/kernel.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/prelude/color.hpp"
#include "runtime/prelude/random.hpp"
#include "runtime/prelude/transcendental.hpp"
#include "runtime/support/embedded.hpp"
#include "runtime/support/format.hpp"
#include "tests/support/catch.hpp"

namespace gcac::prelude {
namespace {

// At least 11 bits more than f64.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

template <class Real>
struct Function {
  const char* call;
  const char* reference_call;
  Real (*ours)(Real, Real);
  Exact (*reference)(Exact, Exact);
  double bound;  // In units in the last place, as docs/functions.md promises.
  u64 golden;
};

// The golden numbers pin bits that users were promised. A change that moves one is wrong.
template <class Real>
std::vector<Function<Real>> functions() {
#define GCAC_FUNCTION(call, reference, bound, golden32, golden64)                                            \
  {                                                                                                          \
#call, #reference,                                                                                       \
        [](Real x,                                                                                           \
           [[maybe_unused]] Real y) { return call; },                                                        \
                                                   [](Exact x,                                               \
                                                      [[maybe_unused]] Exact                                 \
                                                          y) { return std::reference; }, bound,              \
                                                                                      sizeof(Real) == 4      \
                                                                                      ? u64(golden32) : u64( \
                                                                                            golden64)        \
  }
  return {
      GCAC_FUNCTION(exponential(x), exp(x), 1.5, 0x4C5A81EA0FACD5A4, 0xEEDF1FD31C5324DE),
      GCAC_FUNCTION(logarithm(x), log(x), 1.5, 0xE6C0FEBEC68E3269, 0x1DE5EE601F8103D8),
      GCAC_FUNCTION(logarithm2(x), log2(x), 1.5, 0x7B7618D30A06ACE1, 0xFBF5D4484851C42B),
      GCAC_FUNCTION(power(x, y), pow(x, y), 1.5, 0x96D9C5959DDE3308, 0x13E8481861DD823D),
      GCAC_FUNCTION(sine(x), sin(x), 2, 0x7513B5BE0C2C5379, 0x9E0BCFB2BD63628B),
      GCAC_FUNCTION(cosine(x), cos(x), 2, 0x89795ECF6840E26A, 0xA68A8B65A714972C),
      GCAC_FUNCTION(tangent(x), tan(x), 4, 0x1874B9D701CB1B23, 0x6B68745F7DFB25C2),
      GCAC_FUNCTION(hyperbolic_tangent(x), tanh(x), 3, 0xAC171F65B18540C0, 0x4BC7F9D99B0EA6B3),
      GCAC_FUNCTION(arc_tangent2(x, y), atan2(x, y), 2.5, 0x5C54DCDB93BC10, 0x27D81559A1F76E35),
  };
#undef GCAC_FUNCTION
}

template <class Real>
using BitsOf = typename elementary::Precision<Real>::Bits;

template <class Real>
struct Arguments {
  std::vector<Real> x, y;

  void add(Real first, Real second) {
    x.push_back(first);
    y.push_back(second);
  }
};

template <class Real>
Arguments<Real> special_arguments() {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> values = {Limits::quiet_NaN()};
  for (const Real magnitude :
       {Real(0), Limits::denorm_min(), Limits::min(), Real(0.5), Real(1), Real(2), Real(2.5), Real(3),
        2 / Limits::epsilon() - 1, Limits::max(), Limits::infinity()})
    values.insert(values.end(), {magnitude, -magnitude});
  Arguments<Real> arguments;
  for (const Real x : values)
    for (const Real y : values) arguments.add(x, y);
  return arguments;
}

// Made by exact operations and our own functions alone, so they are the same on every machine.
template <class Real>
Arguments<Real> sampled_arguments(u32 rounds) {
  Arguments<Real> arguments = special_arguments<Real>();
  // Of all the numbers of each type, these are the nearest to a multiple of pi / 2.
  arguments.add(sizeof(Real) == 4 ? Real(16367173 * 0x1p72) : Real(6381956970095103 * 0x1p797), 1);
  for (u32 round = 0; round < rounds; ++round) {
    u32 draws = 0;
    const auto word = [&] { return draw_words(sizeof(Real), round, draws++, 0); };
    const auto any = [&] { return reinterpret<Real>(BitsOf<Real>(word())); };
    const auto within = [&](f64 limit) { return Real(f64(word()) * 0x1p-63 * limit); };
    const auto add = [&](auto first, auto second) {
      const Real x = first();
      arguments.add(x, second(x));
    };
    const f64 exp_limit = elementary::Precision<Real>::exp_limit;
    const auto in_range_power = [&](Real x) { return within(exp_limit) / logarithm(absolute(x)); };
    add(any, [&](Real) { return any(); });
    add(any, in_range_power);
    add([&] { return 1 + within(0.5); }, in_range_power);
    add([&] { return within(1); }, [&](Real) { return within(1); });
    add([&] { return within(10); }, [&](Real) { return round_even(within(40)); });
    add([&] { return within(exp_limit); }, [&](Real) { return within(10); });
    add([&] { return within(2 * elementary::Precision<Real>::huge_angle); }, [&](Real) { return within(1); });
    add([&] { return Real(round * (std::numbers::pi / 2)); }, [&](Real) { return any(); });
  }
  return arguments;
}

// A wrong NaN, or a wrong sign even of zero, is infinitely far off.
template <class Real>
double ulps_off(Real ours, Exact exact) {
  using Limits = std::numeric_limits<Real>;
  if (std::isnan(ours) || std::isnan(exact)) return std::isnan(ours) && std::isnan(exact) ? 0 : INFINITY;
  if (std::signbit(ours) != std::signbit(exact)) return INFINITY;
  const Exact overflow = std::ldexp(Exact(1), Limits::max_exponent);
  const Exact wanted = std::min(std::abs(exact), overflow), got = std::min(std::abs(Exact(ours)), overflow);
  const int exponent = std::ilogb(std::clamp<Exact>(wanted, Limits::min(), Limits::max()));
  return double(std::ldexp(std::abs(got - wanted), Limits::digits - 1 - exponent));
}

template <class Real>
void check_errors(u32 rounds) {
  const Arguments<Real> arguments = sampled_arguments<Real>(rounds);
  for (const Function<Real>& function : functions<Real>()) {
    double worst = 0;
    std::string where;
    for (std::size_t i = 0; i < arguments.x.size(); ++i) {
      const Real x = arguments.x[i], y = arguments.y[i];
      const double error = ulps_off(function.ours(x, y), function.reference(x, y));
      if (error <= worst) continue;
      worst = error;
      where = formatted("x = {}, y = {}", x, y);
    }
    std::printf("f%zu %-22s %.2f ulp at %s\n", 8 * sizeof(Real), function.call, worst, where.c_str());
    CHECK(worst <= function.bound);
  }
}

TEST_CASE("Each function keeps within its stated error") {
  const char* rounds = std::getenv("GCAC_ERROR_ROUNDS");
  check_errors<f32>(rounds != nullptr ? std::stoul(rounds) : 20'000);
  check_errors<f64>(rounds != nullptr ? std::stoul(rounds) : 20'000);
}

template <class Real>
void check_exact_results() {
  const Arguments<Real> special = special_arguments<Real>();
  for (const Function<Real>& function : functions<Real>())
    for (std::size_t i = 0; i < special.x.size(); ++i) {
      const Real x = special.x[i], y = special.y[i];
      const Exact exact = function.reference(x, y);
      CAPTURE(function.call, x, y);
      if (exact == 0 || std::abs(exact) == 1 || std::isinf(exact)) REQUIRE(function.ours(x, y) == exact);
    }
  using Limits = std::numeric_limits<Real>;
  for (int k = Limits::min_exponent - Limits::digits; k < Limits::max_exponent; ++k) {
    REQUIRE(power(Real(2), Real(k)) == std::ldexp(Real(1), k));
    REQUIRE(logarithm2(std::ldexp(Real(1), k)) == k);
  }
  for (int base = 2; base < 4096; ++base) {
    Exact exact = base;
    for (int k = 1; exact <= 2 / Limits::epsilon(); ++k, exact *= base) {
      REQUIRE(power(Real(base), Real(k)) == exact);
      REQUIRE(power(Real(-base), Real(k)) == (k % 2 == 0 ? exact : -exact));
    }
    REQUIRE(power(Real(base * base), Real(0.5)) == base);
  }
  for (const Real x : sampled_arguments<Real>(2000).x)
    if (!std::isnan(x)) REQUIRE(power(x, Real(1)) == x);
  for (const Real y : {Real(0), Real(1), -Limits::infinity()})
    for (const Real x : {Real(-0.0), Real(1), Real(-1), Limits::infinity(), -Limits::infinity()})
      REQUIRE(arc_tangent2(y, x) == Real(std::atan2(Exact(y), Exact(x))));
  REQUIRE(exponential(Real(1)) == std::numbers::e_v<Real>);
  REQUIRE(sine(std::numbers::pi_v<Real> / 2) == 1);
  REQUIRE(cosine(std::numbers::pi_v<Real>) == -1);
}

TEST_CASE("Special cases follow C, and results that can be exact are") {
  check_exact_results<f32>();
  check_exact_results<f64>();
}

// `evaluate` takes a function and the arguments, and returns the results.
template <class Real>
void check_golden_bits(const auto& evaluate) {
  const Arguments<Real> arguments = sampled_arguments<Real>(2000);
  int index = 0;
  for (const Function<Real>& function : functions<Real>()) {
    u64 digest = 0;
    for (const Real result : evaluate(formatted("f{}_{}", 8 * sizeof(Real), index++), function, arguments))
      digest = substream(digest, std::isnan(result) ? -1 : i64(reinterpret<BitsOf<Real>>(result)));
    CAPTURE(function.call, sizeof(Real));
    CHECK(formatted("{:#X}", digest) == formatted("{:#X}", function.golden));
  }
}

void check_golden_bits_of_both(const auto& evaluate) {
  check_golden_bits<f32>(evaluate);
  check_golden_bits<f64>(evaluate);
}

// A function for each of ours, that applies it to arrays. `loop` is the statement that sets i.
std::string kernels_source(std::string_view qualifier, std::string_view loop) {
  std::string source = "#include \"runtime/prelude/transcendental.hpp\"\nusing namespace gcac::prelude;\n";
  int index = 0;
  for (const Function<f32>& function : functions<f32>()) {
    for (const char* type : {"f32", "f64"})
      source += formatted(
          "extern \"C\" {0} void {1}_{2}({1}* __restrict out, const {1}* xs, const {1}* ys, int count) {{\n"
          "  {3} {{ [[maybe_unused]] const {1} x = xs[i], y = ys[i]; out[i] = {4}; }}\n}}\n",
          qualifier, type, index, loop, function.call);
    ++index;
  }
  return with_includes(source);
}

TEST_CASE("The functions give their golden bits") {
  check_golden_bits_of_both([](const std::string&, const auto& function, const auto& arguments) {
    auto results = arguments.x;
    std::ranges::transform(arguments.x, arguments.y, results.begin(), function.ours);
    return results;
  });
}

TEST_CASE("Vectorised loops give the golden bits") {
  const cpu::Library library(jit::compile_cpp(kernels_source("", "for (int i = 0; i < count; ++i)")));
  check_golden_bits_of_both(
      [&]<class Real>(const std::string& name, const auto&, const Arguments<Real>& arguments) {
        std::vector<Real> results(arguments.x.size());
        library.function<void(Real*, const Real*, const Real*, int)>(name)(
            results.data(), arguments.x.data(), arguments.y.data(), int(results.size()));
        return results;
      });
}

jit::CudaCode compiled_for_gpu(int sm) {
  return jit::compile_cuda(
      kernels_source("__global__", "for (int i = threadIdx.x; i < count; i += blockDim.x)"), sm);
}

TEST_CASE("On a GPU the functions need no local memory", "[nvrtc]") {
  const jit::CudaCode code = compiled_for_gpu(90);
  REQUIRE(code.kernels.size() == 2 * functions<f32>().size());
  for (const jit::KernelResources& kernel : code.kernels) CHECK(kernel.stack_bytes == 0);
}

TEST_CASE("A GPU gives the golden bits", "[gpu]") {
  const cuda::Device device;
  const cuda::Binary binary(device, compiled_for_gpu(device.properties().sm).image);
  check_golden_bits_of_both([&]<class Real>(const std::string& name, const auto&,
                                            const Arguments<Real>& arguments) {
    const cuda::Buffer x = cuda::Buffer::of(device, arguments.x), y = cuda::Buffer::of(device, arguments.y);
    const cuda::Buffer results(device, x.size());
    binary.kernel(name).launch({1, 256}, results, x, y, int(arguments.x.size()));
    return results.download<Real>();
  });
}

// Each thread keeps its worst error against CUDA's own f64 function.
constexpr char every_f32_kernel[] = R"(
#include "runtime/prelude/transcendental.hpp"
using namespace gcac::prelude;
extern "C" __global__ void worst_error(f64* worst) {
  const u32 thread = blockIdx.x * blockDim.x + threadIdx.x;
  worst[thread] = 0;
  for (u64 bits = thread; bits >> 32 == 0; bits += gridDim.x * blockDim.x) {
    const f32 single = reinterpret<f32>(u32(bits));
    const f64 ours = [](f32 x) { return OURS; }(single), exact = [](f64 x) { return REFERENCE; }(single);
    const auto held = [](f64 value) { return fmin(fmax(value, -0x1p128), 0x1p128); };
    const f64 ulp = ldexp(1.0, min(max(ilogb(exact), -126), 127) - 23);
    worst[thread] = fmax(worst[thread], isnan(ours) != isnan(exact) ? 1e9 : fabs(held(ours) - held(exact)) / ulp);
  }
})";

TEST_CASE("Functions of one argument keep within their error for every f32", "[gpu]") {
  constexpr int blocks = 1024, threads = 256;
  const cuda::Device device;
  const cuda::Buffer errors(device, sizeof(f64) * blocks * threads);
  for (const Function<f32>& function : functions<f32>()) {
    if (!std::string_view(function.call).ends_with("(x)")) continue;
    const jit::CudaOptions options = {.extra = {formatted("-DOURS={}", function.call),
                                                formatted("-DREFERENCE={}", function.reference_call)}};
    const jit::CudaCode code =
        jit::compile_cuda(with_includes(every_f32_kernel), device.properties().sm, options);
    const cuda::Binary binary(device, code.image);
    binary.kernel("worst_error").launch({blocks, threads}, errors);
    const f64 worst = std::ranges::max(errors.download<f64>());
    std::printf("every f32 %-22s %.2f ulp\n", function.call, worst);
    CHECK(worst <= function.bound);
  }
}

TEST_CASE("Colours clamp, and the hue wraps") {
  CHECK(rgb(1, 0.5f, 0.2f) == 0xFF8033);
  CHECK(rgb(-1, INFINITY, NAN) == 0x00FF00);
  const i32 wheel[] = {0xFF0000, 0xFFFF00, 0x00FF00, 0x00FFFF, 0x0000FF, 0xFF00FF};
  for (int sixth = -6; sixth < 12; ++sixth) CHECK(hsv(f32(sixth) / 6, 1, 1) == wheel[(sixth + 6) % 6]);
  CHECK(hsv(0.6f, 0.5f, 0.8f) == 0x668FCC);  // As Python's colorsys has it.
  CHECK(hsv(0.3f, -1, 2) == 0xFFFFFF);
  CHECK(hsv(NAN, 1, 1) == 0xFF0000);
}

TEST_CASE("viridis is within one level of the published map, between the knots too") {
  for (const auto& [entry, color] :
       {std::pair{37, 0x46337F}, {64, 0x3B528B}, {128, 0x21918C}, {232, 0xC2DF23}})
    for (const int shift : {0, 8, 16})
      CHECK(std::abs((viridis(f32(entry) / 255) >> shift & 255) - (color >> shift & 255)) <= 1);
  for (const f32 low : {0.0f, -INFINITY, NAN}) CHECK(viridis(low) == 0x440154);
  for (const f32 high : {1.0f, INFINITY}) CHECK(viridis(high) == 0xFDE725);
}

}  // namespace
}  // namespace gcac::prelude
