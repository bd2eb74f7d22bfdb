#include <algorithm>
#include <cmath>

#include "runtime/jit/compile.hpp"
#include "runtime/kernels/soma/optimise.hpp"
#include "runtime/prelude/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {
namespace {

using Point = std::vector<float>;
using soma::Strategy;

constexpr Strategy all_strategies[] = {Strategy::AllToAll, Strategy::AllToOne, Strategy::AllToAllAdaptive};
// One size for most tests, so that each cost is compiled once. It is not a whole number of groups.
constexpr int test_dimensions = 11;

soma::Cost named_cost(std::string_view name) { return soma::test_function(name, test_dimensions).value(); }

double in_double(std::string_view name, const Point& point) {
  double squares = 0, waves = 0, product = 1;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const double x = point[i];
    squares += x * x;
    waves -= x * std::sin(std::sqrt(std::abs(x)));
    product *= std::cos(x / std::sqrt(double(i + 1)));
  }
  return name == "dejong" ? squares : name == "schwefel" ? waves : squares / 4000 - product + 1;
}

// The algorithm as the manual states it, for De Jong's function, with every point stored.
class PlainSoma {
 public:
  PlainSoma(const soma::Settings& settings, soma::Bounds bounds) : settings_(settings), bounds_(bounds) {}

  Point run() const {
    std::vector<Point> population(settings_.population);
    for (unsigned self = 0; self < population.size(); ++self)
      for (unsigned i = 0; i < test_dimensions; ++i)
        population[self].push_back(
            std::fma(float(prelude::philox(settings_.seed, self, i, 0, 1).word[0] >> 8) * 0x1p-24f,
                     bounds_.high - bounds_.low, bounds_.low));
    for (unsigned migration = 1; migration <= settings_.migrations; ++migration) {
      const std::vector<Point> before = population;
      for (unsigned self = 0; self < before.size(); ++self)
        population[self] = migrate(before, self, migration);
    }
    return std::ranges::min(population, {}, cost);
  }

 private:
  static float cost(const Point& point) {
    float sum = 0;
    for (const float x : point) sum = std::fma(x, x, sum);
    return sum;
  }

  Point migrate(const std::vector<Point>& population, unsigned self, unsigned migration) const {
    const unsigned leader = std::ranges::min_element(population, {}, cost) - population.begin();
    Point best = population[self];
    for (unsigned target = 0; target < population.size(); ++target) {
      if (target == self || (settings_.strategy == Strategy::AllToOne && target != leader)) continue;
      const Point start = settings_.strategy == Strategy::AllToAllAdaptive ? best : population[self];
      for (int step = 1; step * settings_.step <= settings_.path_length; ++step) {
        Point trial = start;
        for (unsigned i = 0; i < test_dimensions; ++i) {
          const unsigned word =
              prelude::philox(settings_.seed, self, target, migration, i / 8 * 2).word[i % 8 / 2];
          if ((i % 2 ? word >> 16 : word & 0xFFFF) >= settings_.prt * 65536) continue;
          trial[i] = mirrored(
              std::fma(population[target][i] - start[i], float(step) * float(settings_.step), start[i]));
        }
        if (cost(trial) < cost(best)) best = trial;
      }
    }
    return best;
  }

  float mirrored(float x) const {
    if (x < bounds_.low) return std::min(2 * bounds_.low - x, bounds_.high);
    return x > bounds_.high ? std::max(2 * bounds_.high - x, bounds_.low) : x;
  }

  soma::Settings settings_;
  soma::Bounds bounds_;
};

// Has a helper, a parameter, a table and a transcendental function. Its minimum is 0, at (3, -1, 0.5).
constexpr std::string_view own_cost = R"(parameter first = 1.0;
parameter goal: f32[3] = [first, -1, 0.5];
function square(a: f32): f32 do return a * a; end
function cost(x: f32[dimensions]): f32 do
  return sum(i in 0..dimensions - 1: square(x[i] - goal[i]) + square(sin(x[i] - goal[i])));
end
)";

Outcome minimise_file(std::string_view text, const std::string& backend) {
  const Scratch scratch;
  return gcac({"soma", scratch.write("own.rule", text), "--dimensions", "3", "--bounds", "-4:4", "-p",
               "first=3", "--population", "20", "--migrations", "40", "--backend", backend});
}

}  // namespace

TEST_CASE("Each strategy is the plain algorithm, bit for bit") {
  soma::Cost cost = named_cost("dejong");
  cost.bounds = GENERATE(soma::Bounds{-5.12f, 5.12f}, soma::Bounds{1, 2});
  for (const Strategy strategy : all_strategies) {
    const soma::Settings settings = {
        .strategy = strategy, .population = 9, .migrations = 4, .prt = 0.6, .seed = 3};
    const soma::Optimum optimum = soma::optimise(cost, settings, std::nullopt);
    CHECK(optimum.position == PlainSoma(settings, cost.bounds).run());
    CHECK(optimum.evaluations == 9 + 4 * 27 * (strategy == Strategy::AllToOne ? 8 : 9 * 8));
  }
}

TEST_CASE("The test functions have their known values and minima") {
  const std::string name = GENERATE("dejong", "schwefel", "griewank");
  const soma::Optimum start = soma::optimise(named_cost(name), {.migrations = 0}, std::nullopt);
  CHECK(std::abs(start.best_cost / in_double(name, start.position) - 1) < 1e-5);

  const soma::Optimum end =
      soma::optimise(named_cost(name), {.population = 30, .migrations = 60, .prt = 0.2}, std::nullopt);
  const bool is_schwefel = name == "schwefel";
  CHECK(std::abs(end.best_cost - (is_schwefel ? -418.9829 * test_dimensions : 0)) < 0.01);
  for (const float x : end.position) CHECK(std::abs(x - (is_schwefel ? 420.9687 : 0)) < 0.3);
}

TEST_CASE("A cost that is not a number loses to any that is") {
  const soma::Cost cost = {
      "template <class X> float cost(const X& x) { return __builtin_sqrtf(x[0]) - 1; }", 1, {-3, 1}};
  const soma::Optimum optimum = soma::optimise(cost, {.population = 12, .migrations = 20}, std::nullopt);
  CHECK(optimum.position[0] >= 0);
  CHECK(optimum.best_cost < -0.99);
}

TEST_CASE("A path of whole steps includes its end") {
  CHECK(soma::steps_of_journey({}) == 27);
  CHECK(soma::steps_of_journey({.step = 0.1, .path_length = 0.3}) == 3);
}

TEST_CASE("The soma command stops at a cost and saves its history") {
  const Scratch scratch;
  const Outcome outcome =
      gcac({"soma", "DeJong", "--dimensions", "11", "--population", "10", "--bounds", "-2:3", "--stop-cost",
            "0.5", "--history", scratch.path("history.csv"), "--backend", "cpu"});
  REQUIRE(outcome.status == 0);
  const std::string history = scratch.read("history.csv");
  CHECK(history.starts_with("migration,evaluations,best_cost,mean_cost,worst_cost\n0,10,"));
  const auto migrations = std::ranges::count(history, '\n') - 2;
  CHECK((migrations > 0 && migrations < 20));
  CHECK(contains(outcome.out, formatted("\"evaluations\": {},", 10 + migrations * 90 * 27)));
  CHECK(contains(outcome.out, "\"best_cost\": 0."));
}

TEST_CASE("A cost from a .rule file is minimised") {
  const Outcome outcome = minimise_file(own_cost, "cpu");
  INFO(outcome.err);
  CHECK(contains(outcome.out, "\"best_cost\": 0.0,"));
  CHECK(contains(outcome.out, "[\n    3.0,\n    -1.0,\n    0.5\n  ]"));
}

TEST_CASE("A file without a proper cost is refused") {
  const Outcome outcome =
      minimise_file(GENERATE("const a = 1;", "function cost(x: f32[2]): f32 do return x[0]; end",
                             "function cost(x: f32[dimensions]): f32 do return y; end"),
                    "cpu");
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "own.rule:"));
}

TEST_CASE("A cost from a .rule file gives the same on the GPU", "[gpu]") {
  const Outcome outcome = minimise_file(own_cost, "cuda");
  REQUIRE(outcome.status == 0);
  CHECK(outcome.out == minimise_file(own_cost, "cpu").out);
}

TEST_CASE("The soma command refuses senseless settings") {
  using Words = std::vector<std::string>;
  Words arguments = GENERATE(Words{"sphere"}, Words{"no_bounds.rule"}, Words{"dejong", "-p", "a=1"},
                             Words{"dejong", "--bounds", "2:1"}, Words{"dejong", "--bounds", "0:inf"},
                             Words{"dejong", "--bounds", "5"}, Words{"dejong", "--prt", "0"},
                             Words{"dejong", "--step", "4"}, Words{"dejong", "--step", "1e-9"},
                             Words{"dejong", "--population", "1"});
  arguments.insert(arguments.begin(), {"soma", "--dimensions", "11"});
  CHECK(gcac(arguments).status == 2);
}

TEST_CASE("The migration kernel compiles without spills", "[nvrtc]") {
  CHECK(jit::compile_cuda(soma::kernel_source(named_cost("griewank")), 90).kernels.at(0).spill_bytes == 0);
}

TEST_CASE("The GPU's migrations are the CPU's", "[gpu]") {
  const auto compare = [](const soma::Cost& cost, soma::Settings settings) {
    for (const Strategy strategy : all_strategies) {
      settings.strategy = strategy;
      const soma::Optimum cpu = soma::optimise(cost, settings, std::nullopt),
                          gpu = soma::optimise(cost, settings, cuda::Device());
      CHECK(gpu.position == cpu.position);
      CHECK(gpu.best_cost == cpu.best_cost);
      CHECK(gpu.mean_cost == cpu.mean_cost);
    }
  };
  for (const char* name : {"dejong", "schwefel", "griewank"})
    compare(named_cost(name), {.population = 31, .migrations = 3});
  // More steps than threads, and rows too long for a batch.
  compare(named_cost("dejong"), {.population = 4, .migrations = 2, .step = 0.005});
  compare(soma::test_function("griewank", soma::most_dimensions).value(), {.population = 3, .migrations = 2});
}

}  // namespace gcac::testing
