// Automata and algorithms, against published values and plain sequential code.

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "tests/rules/run.hpp"
#include "tests/support/catch.hpp"

namespace gcac::testing {
namespace {

TEST_CASE("life: the R-pentomino settles at generation 1103") {
  constexpr int side = 640, centre = side * side / 2 + side / 2;
  Values start(side * side);
  for (const int offset : {-side, 1 - side, -1, 0, side}) start[centre + offset] = 1;
  const Values population =
      Run("life --steps 1103 --every 1", "cpu").input("alive", {side, side}, start).column("population");
  CHECK(population.at(100) == 121);
  CHECK(population.at(1102) == 118);
  CHECK(population.at(1103) == 116);
}

TEST_CASE("life_von_neumann is B2/S23 on four neighbours, with dead borders") {
  constexpr int width = 19, height = 11;
  Values alive = scrambled(width * height, 2);
  Run run("life_von_neumann --steps 7");
  run.input("alive", {height, width}, alive).output("alive");
  const auto at = [&](int x, int y) {
    return x >= 0 && x < width && y >= 0 && y < height ? alive[x + width * y] : 0;
  };
  for (int step = 0; step < 7; ++step)
    alive = tabulated(width * height, [&](int i) {
      const int x = i % width, y = i / width;
      const double n = at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1);
      return n == 2 || (n == 3 && alive[i] == 1);
    });
  CHECK(run.field("alive") == alive);
}

TEST_CASE("wireworld: a diode passes electrons one way only") {
  const auto arrives = [](const std::string& middle) {
    const std::string board =
        "............"
        ".....##....." +
        middle +
        ".....##....."
        "............";
    const Values start = tabulated(60, [&](int i) { return double(std::string(".Ht#").find(board[i])); });
    const Values end =
        Run("wireworld --steps 8").input("state", {5, 12}, start).output("state").field("state");
    return std::ranges::count(end, 1) == 1;
  };
  CHECK(arrives(".tH###.####."));
  CHECK(!arrives(".#####.##Ht."));
}

TEST_CASE("elementary: the centre column of rule 30, and the rows of rule 90") {
  std::string centre;
  for (const double on : Run("elementary --size 71 --steps 31 --every 1").column("middle"))
    centre += on == 1 ? '1' : '0';
  CHECK(centre == "11011100110001011001001110101110");
  CHECK(Run("elementary --size 71 -p code=90 --steps 7 --every 1").column("population") ==
        Values{1, 2, 2, 4, 2, 4, 4, 8});
}

TEST_CASE("bitonic_merge sorts any rotation of a bitonic sequence in k generations") {
  Values values = scrambled(128, 100);
  std::sort(values.begin(), values.begin() + 50);
  std::sort(values.begin() + 50, values.end(), std::greater());
  std::ranges::rotate(values, values.begin() + 37);
  Run run("bitonic_merge --every 1");
  run.input("value", {128}, values).output("value");
  std::ranges::sort(values);
  CHECK(run.field("value") == values);
  CHECK(run.column("sorted") == Values{0, 0, 0, 0, 0, 0, 0, 1});
  CHECK(Run("bitonic_merge").last("sorted") == 1);
}

TEST_CASE("bitonic_sort sorts anything in k (k + 1) / 2 generations") {
  Values values = scrambled(256, 1000);
  Run run("bitonic_sort");
  run.input("value", {256}, values).output("value");
  std::ranges::sort(values);
  CHECK(run.field("value") == values);
  CHECK(run.last("generation") == 36);
}

void check_diffusion(const std::string& rule, const std::vector<std::pair<int, int>>& links) {
  constexpr int width = 22, height = 15, cells = width * height, steps = 30;
  const int n = int(links.size());
  Values particle = scrambled(cells, 2), pointer = scrambled(cells, n, 2);
  const Values start = particle;
  Run run(formatted("{} --steps {} --every 1", rule, steps));
  run.input("particle", {height, width}, particle)
      .input("pointer", {height, width}, pointer)
      .output("particle pointer");
  const auto other = [&](int i) {
    const auto [dx, dy] = links[int(pointer[i])];
    return (i % width + dx + width) % width + (i / width + dy + height) % height * width;
  };
  const auto swaps = [&](int i) { return n - 1 - pointer[other(i)] == pointer[i]; };
  for (int step = 0; step < steps; ++step) {
    particle = tabulated(cells, [&](int i) { return particle[swaps(i) ? other(i) : i]; });
    pointer = tabulated(cells, [&](int i) {
      return (int(pointer[i]) + i % n + step % n + (swaps(i) ? 2 : 1) + i % width % 2 + i / width % 2) % n;
    });
  }
  CHECK(particle != start);
  CHECK(run.field("particle") == particle);
  CHECK(run.field("pointer") == pointer);
  CHECK(run.column("particles") == Values(steps + 1, std::reduce(start.begin(), start.end())));
}

TEST_CASE("diffusion follows its paper's listing, and keeps every particle") {
  check_diffusion("diffusion", {{0, -2},
                                {-1, -1},
                                {0, -1},
                                {1, -1},
                                {-2, 0},
                                {-1, 0},
                                {1, 0},
                                {2, 0},
                                {-1, 1},
                                {0, 1},
                                {1, 1},
                                {0, 2}});
  check_diffusion("diffusion_local", {{0, -1}, {-1, 0}, {1, 0}, {0, 1}});
}

TEST_CASE("traffic: without dawdling the flow is min(density * top speed, 1 - density)") {
  for (const double density : {0.1, 0.4}) {
    Run run(formatted("traffic --size 200 -p dawdling=0 -p density={} --steps 400", density));
    const double cars = run.last("cars");
    CHECK(std::abs(cars / 200 - density) < 0.1);
    CHECK(run.last("flow") == std::min(5 * cars, 200 - cars) / 200);
  }
}

TEST_CASE("traffic: with a top speed of 1 the flow has a closed form, and no car is lost") {
  Run run("traffic --size 1000 -D top_speed=1 -p dawdling=0.25 -p density=0.5 --steps 400 --every 2");
  const Values cars = run.column("cars"), flow = run.column("flow");
  CHECK(cars == Values(cars.size(), cars[0]));
  const double density = cars[0] / 1000, exact = (1 - std::sqrt(1 - 4 * 0.75 * density * (1 - density))) / 2;
  CHECK(std::abs(std::reduce(flow.end() - 100, flow.end()) / 100 - exact) < 0.006);
}

TEST_CASE("fft agrees with the direct transform") {
  constexpr int n = 128;
  const Values signal = scrambled(n, 10);
  const auto direct = [&](int k) {
    std::complex<double> sum;
    for (int i = 0; i < n; ++i) sum += signal[i] * std::polar(1.0, -2 * std::numbers::pi * i * k / n);
    return sum;
  };
  Run run("fft");
  run.input("signal", {n}, signal).output("re im");
  CHECK(largest_difference(run.field("re"), tabulated(n, [&](int k) { return direct(k).real(); })) < 1e-4);
  CHECK(largest_difference(run.field("im"), tabulated(n, [&](int k) { return direct(k).imag(); })) < 1e-4);
  CHECK(run.last("generation") == 7);
}

TEST_CASE("ants: Langton's ant leaves the known numbers of black squares") {
  const Values black = Run("ants --steps 11000 --every 1000").column("black");
  CHECK(black.at(10) == 720);
  CHECK(black.at(11) == 834);
}

TEST_CASE("sandpile: the count of topplings, and the identity of the 4 x 4 group") {
  Run heap("sandpile --size 27x27 -p heap=1024");
  CHECK(heap.last("topplings") == 20'384);
  CHECK(heap.last("grains") == 1024);

  const auto settled = [](const Values& grains) {
    return Run("sandpile").input("grains", {4, 4}, grains).output("grains").field("grains");
  };
  const Values sixes = settled(Values(16, 6));
  CHECK(settled(tabulated(16, [&](int i) { return 6 - sixes[i]; })) ==
        Values{2, 3, 3, 2, 3, 2, 2, 3, 3, 2, 2, 3, 2, 3, 3, 2});
}

TEST_CASE("critters follows its table of blocks, and runs back to its start") {
  const int table[16] = {15, 14, 13, 3, 11, 5, 6, 1, 7, 9, 10, 2, 12, 4, 8, 0};
  const auto blocks = [](const auto& state_of) {
    return tabulated(64, [&](int i) { return state_of(i % 32 / 2) >> (i % 2 + i / 32 * 2) & 1; });
  };
  CHECK(Run("critters --steps 1")
            .input("alive", {2, 32}, blocks([](int block) { return block; }))
            .output("alive")
            .field("alive") == blocks([&](int block) { return table[block]; }));

  const Values start = scrambled(18 * 12, 2);
  for (const int turning_point : {14, 15}) {
    Run run(formatted("critters -p turning_point={} --steps {} --every 1", turning_point, 2 * turning_point));
    run.input("alive", {12, 18}, start).output("alive");
    CHECK(run.field("alive") == start);
    CHECK(run.column("population") == Values(2 * turning_point + 1, std::reduce(start.begin(), start.end())));
  }
}

TEST_CASE("prefix_sum agrees with a running sum") {
  Values values = scrambled(100, 1000);
  Run run("prefix_sum");
  run.input("value", {100}, values).output("value");
  std::partial_sum(values.begin(), values.end(), values.begin());
  CHECK(run.field("value") == values);
  CHECK(run.last("generation") == 7);
}

TEST_CASE("components agrees with union-find") {
  constexpr int width = 41, height = 30, cells = width * height;
  Values land = scrambled(cells, 5);
  for (double& cell : land) cell = cell < 3;
  std::vector<int> parent(cells);
  std::iota(parent.begin(), parent.end(), 0);
  const auto find = [&](int i) {
    while (parent[i] != i) i = parent[i];
    return i;
  };
  const auto join = [&](int a, int b) {
    if (land[a] == 1 && land[b] == 1) parent[std::max(find(a), find(b))] = std::min(find(a), find(b));
  };
  for (int i = 0; i < cells; ++i) {
    if (i % width > 0) join(i - 1, i);
    if (i >= width) join(i - width, i);
  }
  Run run("components");
  run.input("land", {height, width}, land).output("root");
  CHECK(run.field("root") == tabulated(cells, find));
  CHECK(run.last("generation") < 10);
}

TEST_CASE("jacobi finds a known solution, and says when it cannot") {
  constexpr int n = 12;
  Values a = scrambled(n * n, 5);
  const Values solution = scrambled(n, 100, 2);
  for (int i = 0; i < n; ++i) a[i * n + i] = 60 + i;
  const Values b = tabulated(
      n, [&](int row) { return std::inner_product(solution.begin(), solution.end(), &a[row * n], 0.0); });
  Run run("jacobi");
  run.input("a", {n, n}, a).input("b", {n}, b).output("v");
  CHECK(largest_difference(run.field("v"), solution) < 1e-10);
  CHECK(run.last("converged") == 1);
  CHECK(Run("jacobi -p patience=2000").input("a", {2, 2}, {1, 2, 2, 1}).last("converged") == 0);
}

}  // namespace
}  // namespace gcac::testing
