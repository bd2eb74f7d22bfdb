#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "runtime/jit/compile.hpp"
#include "runtime/kernels/ssd/exact.hpp"
#include "runtime/kernels/ssd/sampler.hpp"
#include "tests/ssd/networks.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {
namespace {

// The whole transition matrix, solved by the elimination of Grassmann, Taksar and Heyman, which subtracts
// nothing and so is accurate for any p.
std::vector<double> by_elimination(const ssd::Network& network, double p) {
  const unsigned size = network.table.size();
  const int genes = int(network.genes.size());
  std::vector matrix(size, std::vector<double>(size));
  for (unsigned from = 0; from < size; ++from)
    for (unsigned mask = 0; mask < size; ++mask)
      matrix[from][mask ? from ^ mask : network.table[from]] +=
          std::pow(p, std::popcount(mask)) * std::pow(1 - p, genes - std::popcount(mask));
  for (unsigned last = size - 1; last > 0; --last) {
    const double leaving = std::accumulate(matrix[last].begin(), matrix[last].begin() + last, 0.0);
    for (unsigned from = 0; from < last; ++from) {
      matrix[from][last] /= leaving;
      for (unsigned to = 0; to < last; ++to) matrix[from][to] += matrix[from][last] * matrix[last][to];
    }
  }
  std::vector<double> weights = {1};
  weights.resize(size);
  for (unsigned to = 1; to < size; ++to)
    for (unsigned from = 0; from < to; ++from) weights[to] += weights[from] * matrix[from][to];
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return weights;
}

double largest_difference(const std::vector<double>& a, const std::vector<double>& b) {
  REQUIRE(a.size() == b.size());
  double largest = 0;
  for (std::size_t k = 0; k < a.size(); ++k)
    if (!(std::abs(a[k] - b[k]) <= largest)) largest = std::abs(a[k] - b[k]);
  return largest;
}

ssd::Estimate on_cpu(const ssd::Network& network, const ssd::Effort& effort) {
  return ssd::estimate(network, effort, std::nullopt);
}

// No count is a multiple of a window, a warp or a bundle, and each half overflows a tally.
const ssd::Effort ragged = {.perturbation = 0.02, .seed = 7, .chains = 131, .burn_in = 35, .steps = 2710};

}  // namespace

TEST_CASE("The exact answer agrees with elimination") {
  const double p = GENERATE(1e-5, 0.01, 0.5, 0.9);
  for (const ssd::Network& network : {ssd::random_network(1, 0), ssd::random_network(7, 1),
                                      tabulated(random_rules(8)), tabulated("a, !c\nb, a\nc, b\nd, d\n")}) {
    const ssd::ExactAnswer answer = ssd::solve_exactly(network, p);
    CHECK(answer.doubt.empty());
    CHECK(largest_difference(answer.states, by_elimination(network, p)) < 1e-9);
  }
}

TEST_CASE("The exact answer for many genes is left unchanged by a step") {
  const ssd::Network network = tabulated(random_rules(15));
  const double p = 0.01, quiet = std::pow(1 - p, 15);
  const std::vector<double> states = ssd::solve_exactly(network, p).states;
  std::vector<double> next = states;
  for (unsigned bit = 1; bit < states.size(); bit *= 2) {
    const std::vector<double> before = next;
    for (unsigned state = 0; state < states.size(); ++state)
      next[state] = (1 - p) * before[state] + p * before[state ^ bit];
  }
  for (unsigned state = 0; state < states.size(); ++state) {
    next[state] -= quiet * states[state];
    next[network.table[state]] += quiet * states[state];
  }
  CHECK(largest_difference(next, states) < 1e-13);
  CHECK(std::abs(std::accumulate(states.begin(), states.end(), 0.0) - 1) < 1e-12);
}

TEST_CASE("An exact answer that rounding has spoilt says so") {
  // One attractor is left by three flips at once, and the other by four.
  std::string text;
  for (const char gene : std::string("abcdef")) text += formatted("{}, maj(a, b, c, d, e, f)\n", gene);
  const ssd::Network network = tabulated(text);
  for (double p = 0.1; p > 1e-12; p /= 10) {
    const ssd::ExactAnswer answer = ssd::solve_exactly(network, p);
    INFO(p);
    CHECK((!answer.doubt.empty() || largest_difference(answer.states, by_elimination(network, p)) < 1e-5));
    if (p > 5e-5) CHECK(answer.doubt.empty());
  }
  CHECK(!ssd::solve_exactly(network, 1e-10).doubt.empty());
}

TEST_CASE("By default the chains reach the steady state to 0.001") {
  const double p = GENERATE(0.01, 0.3);
  const ssd::Network network = tabulated(random_rules(6));
  const ssd::Estimate result = on_cpu(network, {.perturbation = p});
  CHECK(result.doubt.empty());
  CHECK(std::ranges::max(result.standard_error) <= 0.001);
  CHECK(largest_difference(result.states, by_elimination(network, p)) < 0.004);
  CHECK(largest_difference(result.probability_on, ssd::solve_exactly(network, p).probability_on) < 0.004);
}

TEST_CASE("Standard errors have the size of the real errors") {
  // Genes that keep their values are independent, on half the time, and correlated over 1 / 2p steps.
  std::string text;
  for (int gene = 0; gene < 300; ++gene) text += formatted("x{0}, x{0}\n", gene);
  const ssd::Estimate result = on_cpu(tabulated(text), {.perturbation = 0.005, .chains = 128, .steps = 2000});
  double squares = 0;
  for (int gene = 0; gene < 300; ++gene)
    squares += std::pow((result.probability_on[gene] - 0.5) / result.standard_error[gene], 2);
  CHECK(std::abs(std::sqrt(squares / 300) - 1) < 0.15);
  CHECK(result.states.empty());
}

TEST_CASE("Genes flip at the stated rate, however small") {
  const double p = GENERATE(1e-8, 1e-3, 0.7);
  const unsigned genes = p < 1e-6 ? 60000 : 7, windows = p < 0.5 ? 400000 : 1000;
  const ssd::Job job = {.gap_scale = float(1 / ssd::log_of_complement(p)), .genes = genes};
  double count = 0;
  ssd::Flips flips;
  for (unsigned window = 0; window < windows; ++window)
    for (flips.start(job, 0, window); flips.place() < ssd::window_steps * genes; flips.next(job)) ++count;
  const double expected = p * ssd::window_steps * genes * windows;
  CHECK(std::abs(count - expected) < 4 * std::sqrt(expected * (1 - p)));
  CHECK(std::abs(ssd::log_of_complement(float(p)) / std::log1p(-p) - 1) < 2e-7);
}

TEST_CASE("The distance is that of the cumulative distributions") {
  // Ones fill a shift register. At step 5 f and g are still uniform, and at step 10 both are on. Gene z
  // keeps its value, which splits every state's change in two: no state changes by more than 3/8.
  const ssd::Network network = tabulated("z, z\na, 1\nb, a\nc, b\nd, c\ne, d\nf, e\ng, f\n");
  const ssd::Estimate result =
      on_cpu(network, {.perturbation = 1e-12, .chains = 20000, .burn_in = 0, .steps = 10});
  CHECK(std::abs(result.distance - 0.75) < 0.02);
  CHECK(!result.doubt.empty());
}

TEST_CASE("Chains stuck in their attractors are noticed, though the halves agree") {
  const ssd::Estimate result =
      on_cpu(tabulated("a, a & b\nb, a\n"), {.perturbation = 1e-7, .chains = 512, .steps = 1000});
  CHECK(result.distance < 0.005);
  CHECK(contains(result.doubt, "disagree about a"));
}

TEST_CASE("A table and formulas take the same paths") {
  const std::string rules = random_rules(GENERATE(1, 11, 18));
  const ssd::Estimate table = on_cpu(tabulated(rules), ragged),
                      formulas = on_cpu(ssd::parse_bnet(rules, ""), ragged);
  CHECK(table.probability_on == formulas.probability_on);
  CHECK(table.standard_error == formulas.standard_error);
}

TEST_CASE("A seed keeps its result") {
  CHECK(on_cpu(ssd::random_network(5, 7), ragged).probability_on[0] == 57454.0 / (131 * 542));
}

TEST_CASE("The chains' kernels compile without spills", "[nvrtc]") {
  const jit::CudaCode code = jit::compile_cuda(ssd::kernel_source(), 90);
  CHECK(code.kernels.size() == 4);
  for (const jit::KernelResources& kernel : code.kernels) CHECK(kernel.spill_bytes == 0);
}

TEST_CASE("The GPU's chains are the CPU's", "[gpu]") {
  // Tables and circuits, each within shared memory and beyond it.
  const int genes = GENERATE(3, 12, 17, 70, 3000);
  const ssd::Network network = tabulated(random_rules(genes));
  ssd::Effort effort = ragged;
  effort.perturbation = 0.2 / genes;
  const ssd::Estimate cpu = on_cpu(network, effort), gpu = ssd::estimate(network, effort, cuda::Device());
  CHECK(gpu.probability_on == cpu.probability_on);
  CHECK(gpu.standard_error == cpu.standard_error);
  CHECK(largest_difference(gpu.states, cpu.states) == 0);
  CHECK(gpu.distance == cpu.distance);
}

}  // namespace gcac::testing
