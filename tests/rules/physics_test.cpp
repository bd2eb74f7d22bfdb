// Physical models, against theory.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include "runtime/support/files.hpp"
#include "runtime/support/words.hpp"
#include "tests/rules/run.hpp"
#include "tests/support/catch.hpp"

namespace gcac::testing {
namespace {

using std::numbers::pi;

bool is_near(double measured, double exact, double tolerance) {
  UNSCOPED_INFO("measured " << measured << ", exact " << exact);
  return std::abs(measured - exact) <= tolerance * std::abs(exact);
}

constexpr int at_rest = 64;

int moving(std::initializer_list<int> directions) {
  int state = 0;
  for (const int direction : directions) state |= 1 << (direction + 6) % 6;
  return state;
}

// FHP-III from its list of collisions: each state of a class goes to one of the others.
std::vector<std::set<int>> fhp3_outcomes() {
  std::vector<std::set<int>> classes = {{moving({0, 2, 4}), moving({1, 3, 5})}};
  for (const int rest : {0, at_rest})
    classes.push_back({moving({0, 3}) | rest, moving({1, 4}) | rest, moving({2, 5}) | rest});
  for (int i = 0; i < 6; ++i) {
    classes.push_back({moving({i}) | at_rest, moving({i - 1, i + 1})});
    classes.push_back(
        {moving({i, i + 1, i + 4}), moving({i, i + 2, i + 5}), moving({i - 1, i + 1}) | at_rest});
  }
  std::vector<std::set<int>> outcomes(128);
  for (const std::set<int>& states : classes)
    for (const int holes : {0, 127})
      for (const int from : states)
        for (const int to : states)
          if (from != to) outcomes[from ^ holes].insert(to ^ holes);
  for (int state = 0; state < 128; ++state)
    if (outcomes[state].empty()) outcomes[state] = {state};
  return outcomes;
}

// What each state becomes, in each of many trials. State s meets in column s, on the even rows.
std::vector<std::multiset<int>> collided(bool wall, int trials) {
  constexpr int width = 128;
  const int height = 2 * trials;
  // From an even row, to the site that a mover in each direction comes from. The last is for rest.
  const int source[7][2] = {{-1, 0}, {-1, 1}, {0, 1}, {1, 0}, {0, -1}, {-1, -1}, {0, 0}};
  Values start(width * height);
  for (int y = 0; y < height; y += 2)
    for (int x = 0; x < width; ++x)
      for (int k = 0; k < 7; ++k)
        start[(x + source[k][0] + width) % width + (y + source[k][1] + height) % height * width] +=
            x & 1 << k;
  Run run("lattice_gas -p driven=false --steps 1");
  run.input("particles", {height, width}, start).input("wall", {height, width}, Values(start.size(), wall));
  const Values end = run.output("particles").field("particles");
  std::vector<std::multiset<int>> results(width);
  for (int y = 0; y < height; y += 2)
    for (int x = 0; x < width; ++x) results[x].insert(int(end[x + width * y]));
  return results;
}

TEST_CASE("lattice_gas: 76 states collide, each to its outcomes with equal chance") {
  constexpr int trials = 64;
  const std::vector<std::set<int>> outcomes = fhp3_outcomes();
  const std::vector<std::multiset<int>> results = collided(false, trials);
  int colliding = 0;
  for (int state = 0; state < 128; ++state) {
    CAPTURE(state);
    CHECK(std::set(results[state].begin(), results[state].end()) == outcomes[state]);
    for (const int outcome : outcomes[state]) CHECK(results[state].count(outcome) >= trials / 4);
    colliding += !results[state].contains(state);
  }
  CHECK(colliding == 76);
}

TEST_CASE("lattice_gas: a wall reverses every mover") {
  const std::vector<std::multiset<int>> results = collided(true, 4);
  for (int state = 0; state < 128; ++state)
    CHECK(results[state].count((state & at_rest) | (state & 7) << 3 | (state >> 3 & 7)) == 4);
}

TEST_CASE("lattice_gas keeps mass, and without walls momentum") {
  Run open("lattice_gas --size 24x16 -p driven=false -p plate=0 --steps 40 --every 10");
  CHECK(open.column("mass") == Values(5, open.last("mass")));
  CHECK(open.column("momentum_east") == Values(5, open.last("momentum_east")));
  CHECK(largest_difference(open.column("momentum_north"), Values(5, open.last("momentum_north"))) < 1e-3);
  Run walled("lattice_gas --size 24x16 -p driven=false -p plate=8 --steps 40 --every 10");
  CHECK(walled.column("mass") == Values(5, walled.last("mass")));
  CHECK(walled.last("momentum_east") < walled.column("momentum_east")[0] / 2);
}

TEST_CASE("lattice_gas: a shear wave decays at the predicted viscosity") {
  constexpr int width = 2048, height = 64, sites = width * height, steps = 600;
  constexpr double d = 0.3, speed = 0.15;
  const auto wave = [](int site) { return std::sin(2 * pi * int(site / width) / height); };
  const auto east = [](int k) { return k < 6 ? std::cos(k * pi / 3) : 0; };
  const Values dice = scrambled(7 * sites, 1'000'000);
  const Values start = tabulated(sites, [&](int site) {
    int state = 0;
    for (int k = 0; k < 7; ++k)
      state |= (dice[7 * site + k] < 1e6 * d * (1 + 7.0 / 3 * east(k) * speed * wave(site))) << k;
    return state;
  });
  const auto amplitude = [&](const Values& states) {
    double sum = 0;
    for (int site = 0; site < sites; ++site)
      for (int k = 0; k < 6; ++k) sum += (int(states[site]) >> k & 1) * east(k) * wave(site);
    return sum;
  };
  Run run(formatted("lattice_gas -p driven=false -p plate=0 --steps {}", steps), "cpu");
  run.input("particles", {height, width}, start).output("particles");
  const double wavenumber = 2 * pi / (height * std::sqrt(0.75));
  const double viscosity =
      std::log(amplitude(start) / amplitude(run.field("particles"))) / (wavenumber * wavenumber * steps);
  // The formula takes colliding particles as uncorrelated, and so comes out somewhat low.
  CHECK(is_near(viscosity, 1 / (28 * d * (1 - d) * (1 - 8 * d * (1 - d) / 7)) - 1.0 / 8, 0.2));
}

TEST_CASE("lattice_gas: the wake of the plate swings from side to side") {
  constexpr int width = 1024, height = 384, side = 32;
  const Values states =
      Run("lattice_gas --size 1024x384 --steps 12000", "cpu").output("particles").field("particles");
  // N or S for each square on the centre line where the cross flow is well above the noise, of about 0.03.
  std::string swings;
  for (int left = width / 4; left < width; left += side) {
    int northward = 0;
    for (int i = 0; i < side * side; ++i) {
      const auto state = unsigned(states[left + i % side + ((height - side) / 2 + i / side) * width]);
      northward += std::popcount(state & moving({1, 2})) - std::popcount(state & moving({4, 5}));
    }
    const char swing = northward > 0 ? 'N' : 'S';
    if (std::abs(northward) > 0.15 * side * side && !swings.ends_with(swing)) swings += swing;
  }
  CAPTURE(swings);
  CHECK(swings.size() >= 4);
}

TEST_CASE("ising has Onsager's magnetisation and energy, and none of the former when hot") {
  const auto settled = [](const Values& values) {
    return std::reduce(values.end() - 100, values.end()) / 100;
  };
  Run cold("ising --size 256x128 -p temperature=2 --steps 700 --every 5", "cpu");
  CHECK(is_near(settled(cold.column("magnetisation")), 0.911319, 0.003));
  CHECK(is_near(settled(cold.column("energy")), -1.745565, 0.003));
  CHECK(std::abs(settled(
            Run("ising --size 32x32 -p temperature=4 --steps 150 --every 1").column("magnetisation"))) <
        0.05);
}

// The extents are in a file's order, with x last.
void check_mode_decay(const std::string& rule, const io::Shape& shape, double rate) {
  constexpr int steps = 10;
  double factor = 1;
  for (const auto extent : shape) factor -= 4 * rate * std::pow(std::sin(pi / double(extent)), 2);
  const auto mode = [&](double amplitude) {
    return tabulated(int(io::Layout{.shape = shape}.count()), [&](std::int64_t i) {
      double phase = 0;
      for (auto extent = shape.rbegin(); extent != shape.rend(); i /= *extent++)
        phase += double(i % *extent) / double(*extent);
      return amplitude * std::cos(2 * pi * phase);
    });
  };
  Run run(formatted("{} -p rate={} --steps {}", rule, rate, steps));
  CHECK(largest_difference(run.input("u", shape, mode(1)).output("u").field("u"),
                           mode(std::pow(factor, steps))) < 2e-6);
}

TEST_CASE("heat: a Fourier mode shrinks by the predicted factor") {
  check_mode_decay("heat", {14, 23}, 0.23);
  check_mode_decay("heat3d", {9, 12, 17}, 0.11);
}

TEST_CASE("gray_scott integrates the textbook equations") {
  constexpr int side = 12, cells = side * side;
  const Values dice = scrambled(2 * cells, 100);
  Values u = tabulated(cells, [&](int i) { return 0.5 + dice[i] / 200; });
  Values v = tabulated(cells, [&](int i) { return dice[cells + i] / 300; });
  Run run("gray_scott -p feed=0.03 -p kill=0.055 --steps 20");
  run.input("u", {side, side}, u).input("v", {side, side}, v).output("u v");
  const auto laplacian = [](const Values& c, int i) {
    const int row = i - i % side;
    return c[row + (i + 1) % side] + c[row + (i + side - 1) % side] + c[(i + side) % cells] +
           c[(i + cells - side) % cells] - 4 * c[i];
  };
  for (int step = 0; step < 20; ++step) {
    const Values reaction = tabulated(cells, [&](int i) { return u[i] * v[i] * v[i]; });
    u = tabulated(cells,
                  [&](int i) { return u[i] + 0.2 * laplacian(u, i) - reaction[i] + 0.03 * (1 - u[i]); });
    v = tabulated(cells, [&](int i) { return v[i] + 0.1 * laplacian(v, i) + reaction[i] - 0.085 * v[i]; });
  }
  CHECK(largest_difference(run.field("u"), u) < 1e-5);
  CHECK(largest_difference(run.field("v"), v) < 1e-5);
}

TEST_CASE("lattice_boltzmann: Poiseuille's peak speed, and mass kept around an obstacle") {
  constexpr double force = 1e-4, height = 17, viscosity = (0.9 - 0.5) / 3;
  Run channel("lattice_boltzmann --size 2x17 -p radius=0 -p start=0 -p tau=0.9 -p force=1e-4 --steps 1800");
  CHECK(is_near(channel.last("peak_speed"), force * height * height / (8 * viscosity), 0.003));
  const Values mass = Run("lattice_boltzmann --size 30x16 -p radius=3 --steps 40 --every 40").column("mass");
  CHECK(mass[0] < 30 * 16 - 20);
  CHECK(is_near(mass[1], mass[0], 1e-5));
}

TEST_CASE("lenia agrees with a direct convolution") {
  constexpr int side = 28, radius = 13;
  Values level = scrambled(side * side, 100);
  for (double& cell : level) cell /= 300;
  const Values next = tabulated(side * side, [&](int i) {
    double sum = 0, weights = 0;
    for (int dy = -radius; dy <= radius; ++dy)
      for (int dx = -radius; dx <= radius; ++dx) {
        const double r = std::hypot(dx, dy) / radius,
                     weight = r > 0 && r < 1 ? std::exp(-1 / (r * (1 - r))) : 0;
        sum += weight * level[(i + dx + side) % side + (i / side + dy + side) % side * side];
        weights += weight;
      }
    const double growth = 2 * std::exp(-std::pow((sum / weights - 0.15) / 0.015, 2) / 2) - 1;
    return std::clamp(level[i] + 0.1 * growth, 0.0, 1.0);
  });
  Run run("lenia -p tolerance=0.015 --steps 1");
  CHECK(largest_difference(run.input("level", {side, side}, level).output("level").field("level"), next) <
        1e-5);
}

TEST_CASE("taylor_green: a slow vortex decays by viscosity alone, and 16 bits follow a fast one as 64 do") {
  // Its energy falls as exp(-2 nu k^2 t), where k has three components of 2 pi / 32.
  Run slow("taylor_green --size 32 -p tau=0.8 -p speed=0.001 --steps 150 --every 50", "cpu");
  const Values energy = slow.column("energy");
  CHECK(is_near(std::log(energy[1] / energy[3]), 2 * 0.1 * 3 * std::pow(2 * pi / 32, 2) * 100, 0.02));

  const Scratch scratch;
  const std::string in_f64 = scratch.write(
      "wide.rule",
      replaced(replaced(read_text("rules/taylor_green.rule", 1 << 16), "f16", "f64"), "f32", "f64"));
  Run narrow("taylor_green --size 32 --steps 600", "cpu"), wide(in_f64 + " --size 32 --steps 600", "cpu");
  CHECK(is_near(narrow.last("energy"), wide.last("energy"), 1e-3));
  CHECK(is_near(narrow.last("density"), 1, 1e-5));
}

TEST_CASE("nbody: a pair orbits with Kepler's period, and a disc keeps its energy and spin") {
  // Two halves of the unit mass, a unit apart, go round in 2 pi. This is a quarter of that.
  Run pair(formatted("nbody -p softening=0.0001 -p time_step={} --steps 200", pi / 400));
  pair.input("px", {2}, {-0.5, 0.5})
      .input("py", {2}, {0, 0})
      .input("vx", {2}, {0, 0})
      .input("vy", {2}, {-0.5, 0.5});
  CHECK(largest_difference(pair.output("px py").field("px"), {0, 0}) < 1e-4);
  CHECK(largest_difference(pair.field("py"), {-0.5, 0.5}) < 1e-4);
  CHECK(is_near(pair.last("energy"), -0.125, 1e-4));
  Run disc("nbody --size 32 -p softening=0.1 --steps 100 --every 100");
  CHECK(is_near(disc.last("energy"), disc.column("energy")[0], 1e-3));
  CHECK(is_near(disc.last("angular_momentum"), disc.column("angular_momentum")[0], 1e-5));
}

}  // namespace
}  // namespace gcac::testing
