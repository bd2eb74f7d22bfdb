#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "runtime/support/format.hpp"
#include "tools/gcac-benchmark/benchmark.hpp"

namespace gcac::benchmark {
namespace {

using TextbookCells = std::vector<std::uint8_t>;

// Each kernel is checked on a small grid and timed on a large one.
constexpr int checked_side = 256;
constexpr int checked_cells = checked_side * checked_side;

class TextbookKernel {
 public:
  TextbookKernel(Bench& bench, const std::string& name, int cells_a_thread = 1)
      : bench_(bench), kernel_(bench.load("textbook.cu").kernel(name)), cells_a_thread_(cells_a_thread) {}

  template <class Cell>
  std::vector<Cell> after(int generations, const std::vector<Cell>& start) const {
    auto current = cuda::Buffer::of(bench_.gpu(), start);
    cuda::Buffer next(bench_.gpu(), current.size());
    next.fill(0xFF);
    advance(current, next, checked_side, generations);
    return current.template download<Cell>();
  }

  // Each field of the large grid repeats that of `sample`.
  template <class Cell>
  double seconds(int generations, const std::vector<Cell>& sample, int side) const {
    const std::size_t small = sizeof(Cell) * checked_cells;
    const std::size_t large = sizeof(Cell) * side * side;
    const std::size_t fields = sample.size() / checked_cells;
    cuda::Buffer start(bench_.gpu(), fields * large);
    for (std::size_t field = 0; field < fields; ++field) {
      start.upload(&sample[field * checked_cells], small, field * large);
      for (std::size_t done = small; done < large; done *= 2)
        start.copy_from(start, done, field * large, field * large + done);
    }
    cuda::Buffer current(bench_.gpu(), start.size());
    cuda::Buffer next(bench_.gpu(), start.size());
    return bench_.median_seconds([&] {
      step(start, current, side);
      advance(current, next, side, generations - 1);
    });
  }

  template <class Cell>
  void report_rate(std::string_view work, const std::vector<Cell>& sample) const {
    constexpr int side = 16384;
    report({formatted("{} {}x{}", work, side, side), "textbook", 4.0 * side * side / seconds(4, sample, side),
            "cells/s"});
  }

 private:
  void step(const cuda::Buffer& from, const cuda::Buffer& to, int side) const {
    kernel_.launch({{side / cells_a_thread_ / 32, side / 8}, {32, 8}}, from, to, side);
  }

  void advance(cuda::Buffer& current, cuda::Buffer& next, int side, int generations) const {
    for (; generations > 0; --generations, std::swap(current, next)) step(current, next, side);
  }

  Bench& bench_;
  cuda::Kernel kernel_;
  int cells_a_thread_;
};

TextbookCells textbook_soup(int fields, int states) {
  TextbookCells cells(std::size_t(fields) * checked_cells);
  std::minstd_rand random(states);
  for (std::uint8_t& cell : cells) cell = random() / 256 % states;
  return cells;
}

int particle_count(const TextbookCells& cells) {
  return std::transform_reduce(cells.begin(), cells.begin() + checked_cells, 0, std::plus(),
                               [](std::uint8_t cell) { return std::popcount(cell); });
}

void textbook_life(Bench& bench) {
  const auto glider_at = [](int corner) {
    TextbookCells cells(checked_cells);
    for (const auto& [x, y] : {std::pair{1, 0}, {2, 1}, {0, 2}, {1, 2}, {2, 2}})
      cells[(corner + y) * checked_side + corner + x] = 1;
    return cells;
  };
  const TextbookKernel life(bench, "life");
  verify(life.after(4, glider_at(0)) == glider_at(1), "textbook Life");
  life.report_rate("Life", textbook_soup(1, 2));
}

void textbook_heat(Bench& bench) {
  const TextbookKernel heat(bench, "heat");
  std::vector<float> cells(checked_cells);
  cells[0] = 1;
  cells = heat.after(1, cells);
  verify(std::ranges::count(cells, 0.2F) == 5 && std::ranges::count(cells, 0.0F) == checked_cells - 5,
         "textbook heat");
  std::iota(cells.begin(), cells.end(), 1.0F);
  heat.report_rate("Heat, 5-point f32", cells);
}

void textbook_particles(const TextbookKernel& kernel, std::string_view work, const TextbookCells& start) {
  const TextbookCells end = kernel.after(10, start);
  verify(particle_count(end) == particle_count(start) &&
             !std::equal(end.begin(), end.begin() + checked_cells, start.begin()),
         work);
  kernel.report_rate(work, start);
}

void textbook_merge(Bench& bench) {
  const TextbookKernel merge(bench, "bitonic_merge");
  std::vector<float> keys(checked_cells);
  for (int i = 0; i < checked_cells; ++i) keys[i] = float(std::abs(i - 1000));
  const auto with_distance = [&](int distance) {
    std::vector<float> fields = keys;
    fields.resize(2 * keys.size(), std::bit_cast<float>(distance));
    return fields;
  };
  std::vector<float> merged = merge.after(16, with_distance(checked_cells / 2));
  merged.resize(checked_cells);
  const std::vector<float> sample = with_distance(1 << 25);
  std::ranges::sort(keys);
  verify(merged == keys, "the textbook merge");
  report({"Bitonic merge 2^26 f32", "textbook", 1e3 * merge.seconds(26, sample, 8192), "ms"});
}

}  // namespace

void textbook_workload(Bench& bench) {
  textbook_life(bench);
  textbook_heat(bench);
  textbook_particles({bench, "diffusion"}, "Diffusion", textbook_soup(2, 12));
  textbook_particles({bench, "lattice_gas", 4}, "Lattice gas", textbook_soup(1, 64));
  textbook_merge(bench);
}

}  // namespace gcac::benchmark
