#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "runtime/support/format.hpp"
#include "tools/gcac-benchmark/textbook.hpp"

namespace gcac::benchmark {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Reals = std::vector<float>;

// Each kernel is checked on a small grid, and timed on a large one that repeats a small one.
constexpr std::int64_t checked_side = 256, checked_cells = checked_side * checked_side;
constexpr std::int64_t largest_side = 16384, largest_cpu_side = 2048;

// The numbers that launches get, for a grid of so many cells.
using Schedule = std::vector<std::int64_t>;

Schedule counting(std::int64_t launches) {
  Schedule numbers(launches);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Schedule halving(std::int64_t cells) { return counting(std::countr_zero(std::uint64_t(cells))); }

Schedule sorting(std::int64_t cells) {
  Schedule numbers;
  for (std::int64_t run = 2; run <= cells; run *= 2)
    for (std::int64_t distance = run / 2; distance > 0; distance /= 2) numbers.push_back(run + distance);
  return numbers;
}

class TextbookKernel {
 public:
  TextbookKernel(Device& device, std::unique_ptr<Function> function, int cells_a_thread)
      : device_(device), function_(std::move(function)), cells_a_thread_(cells_a_thread) {}

  template <class Cell>
  std::vector<Cell> after(const Schedule& schedule, std::vector<Cell> cells,
                          std::int64_t width = checked_side) const {
    const std::span bytes = std::as_writable_bytes(std::span(cells));
    std::unique_ptr<Memory> current = device_.allocate(bytes.size()), next = device_.allocate(bytes.size());
    current->upload(0, bytes);
    for (const std::int64_t number : schedule) {
      step(*current, *next, width, width == checked_side ? width : width * width, number);
      current.swap(next);
    }
    current->download(0, bytes);
    return cells;
  }

  double seconds(const Schedule& schedule, std::span<const std::byte> sample, std::size_t fields,
                 std::int64_t width, std::int64_t height) const {
    const std::size_t small = sample.size() / fields, large = small * (width * height / checked_cells);
    const std::unique_ptr<Memory> start = device_.allocate(fields * large);
    for (std::size_t field = 0; field < fields; ++field) {
      start->upload(field * large, sample.subspan(field * small, small));
      for (std::size_t done = small; done < large; done *= 2)
        start->copy(field * large + done, *start, field * large, done);
    }
    const std::array copies = {device_.allocate(start->size()), device_.allocate(start->size())};
    return median_seconds_on(device_, [&] {
      for (std::size_t n = 0; n < schedule.size(); ++n)
        step(n == 0 ? *start : *copies[1 - n % 2], *copies[n % 2], width, height, schedule[n]);
    });
  }

 private:
  void step(const Memory& from, const Memory& to, std::int64_t width, std::int64_t height,
            std::int64_t number) const {
    const std::int64_t threads = width / cells_a_thread_;
    function_->launch({{threads / 32, height / 8, 1}, {32, 8}, double(width * height)},
                      std::array{from.address(), to.address(), threads, height, number});
  }

  Device& device_;
  std::unique_ptr<Function> function_;
  int cells_a_thread_;
};

template <class Cell>
std::vector<Cell> soup(int fields, int states, Cell lowest = 0) {
  std::vector<Cell> cells(fields * checked_cells);
  std::minstd_rand random(states);
  for (Cell& cell : cells) cell = lowest + Cell(random() / 256 % states);
  return cells;
}

// With one cell of the first field set.
Reals spike(int fields, std::int64_t cell) {
  Reals cells(fields * checked_cells);
  cells[cell] = 1;
  return cells;
}

double particles(const Bytes& cells) {
  return std::transform_reduce(cells.begin(), cells.begin() + checked_cells, 0, std::plus(),
                               [](std::uint8_t cell) { return std::popcount(cell); });
}

bool is_near(double found, double expected, double tolerance = 1e-5) {
  return std::abs(found / expected - 1) < tolerance;
}

bool moves_a_glider(const TextbookKernel& kernel) {
  const auto glider_at = [](int corner) {
    Bytes cells(checked_cells);
    for (const auto& [x, y] : {std::pair{1, 0}, {2, 1}, {0, 2}, {1, 2}, {2, 2}})
      cells[(corner + y) * checked_side + corner + x] = 1;
    return cells;
  };
  return kernel.after(counting(4), glider_at(0)) == glider_at(1);
}

// Day and Night treats live cells and dead ones alike.
bool is_symmetric(const TextbookKernel& kernel) {
  const auto inverse = [](Bytes cells) {
    for (std::uint8_t& cell : cells) cell ^= 1;
    return cells;
  };
  const Bytes start = soup<std::uint8_t>(1, 2), end = kernel.after(counting(3), start);
  return end != start && inverse(end) == kernel.after(counting(3), inverse(start));
}

bool moves_an_electron(const TextbookKernel& kernel) {
  const auto electron_at = [](int x) {
    Bytes cells(checked_cells);
    std::fill_n(cells.begin(), checked_side, 3);
    cells[x] = 1;
    cells[x - 1] = 2;
    return cells;
  };
  return kernel.after(counting(5), electron_at(1)) == electron_at(6);
}

template <int fields, int states>
bool keeps_particles(const TextbookKernel& kernel) {
  const Bytes start = soup<std::uint8_t>(fields, states), end = kernel.after(counting(10), start);
  return particles(end) == particles(start) &&
         !std::equal(end.begin(), end.begin() + checked_cells, start.begin());
}

bool meets_onsager(const TextbookKernel& kernel) {
  return is_near(2 * particles(kernel.after(counting(60), Bytes(checked_cells, 1))) / checked_cells - 1,
                 0.9113, 0.02);
}

bool spreads_over_five(const TextbookKernel& kernel) {
  const Reals cells = kernel.after(counting(1), spike(1, 0));
  return std::ranges::count(cells, 0.2F) == 5 && std::ranges::count(cells, 0.0F) == checked_cells - 5;
}

bool spreads_over_seven(const TextbookKernel& kernel) {
  const Reals cells = kernel.after(counting(1), spike(1, 0), 32);
  return cells[0] == 0.25F && cells[31] == 0.125F && cells[31 * 32] == 0.125F && cells[31 * 1024] == 0.125F &&
         std::reduce(cells.begin(), cells.end()) == 1;
}

bool reacts(const TextbookKernel& kernel) {
  Reals cells = spike(2, 0);
  cells[checked_cells] = 0.5;
  cells = kernel.after(counting(1), cells);
  return is_near(cells[0], -0.05) && is_near(cells[1], 0.237) && is_near(cells[checked_cells], 0.5015) &&
         is_near(cells[checked_cells + 1], 0.05);
}

Reals fluid_with_obstacle() {
  Reals cells = soup<float>(9, 4, 10);
  cells.resize(10 * checked_cells);
  // Two of its four bytes are not zero.
  cells[9 * checked_cells + 1000] = 1;
  return cells;
}

bool keeps_mass(const TextbookKernel& kernel) {
  const auto mass = [](const Reals& cells) {
    return std::reduce(cells.begin(), cells.begin() + 9 * checked_cells, 0.0);
  };
  const Reals start = fluid_with_obstacle(), end = kernel.after(counting(1), start);
  return end[0] != start[0] && end[4002] == start[4002] && is_near(mass(end), mass(start));
}

Reals bitonic_keys() {
  Reals keys(2 * checked_cells);
  for (int i = 0; i < checked_cells; ++i) keys[i] = float(std::abs(i - 1000));
  return keys;
}

bool sorts(const TextbookKernel& kernel, const Schedule& schedule, Reals keys) {
  const Reals found = kernel.after(schedule, keys);
  keys.resize(checked_cells);
  std::ranges::sort(keys);
  return std::equal(keys.begin(), keys.end(), found.begin());
}

// Frequency n / 4 of a spike at 1 is -i, and lies at place 2.
bool transforms(const TextbookKernel& kernel) {
  const Reals found = kernel.after(halving(checked_cells), spike(2, 1));
  return is_near(found[0], 1) && is_near(found[1], -1) && is_near(found[checked_cells + 2], -1) &&
         is_near(found[checked_cells / 2], 1) &&
         is_near(found[checked_cells + checked_cells / 2], -9.587380e-5, 1e-3);
}

template <class Cell>
std::vector<std::byte> sample_of(const std::vector<Cell>& cells) {
  const std::span bytes = std::as_bytes(std::span(cells));
  return {bytes.begin(), bytes.end()};
}

struct TextbookRule {
  std::string rule, kernel;
  std::vector<std::int64_t> usual_size;
  bool (*check)(const TextbookKernel&);
  std::vector<std::byte> sample;
  int fields = 1;
  Schedule (*job)(std::int64_t cells) = nullptr;  // Of a line.
  int launches_a_step = 1, cells_a_thread = 1;
};

const std::vector<TextbookRule>& textbook_rules() {
  const auto bytes = [](int fields, int states) { return sample_of(soup<std::uint8_t>(fields, states)); };
  const auto reals = [](int fields) { return sample_of(soup<float>(fields, 4, 10)); };
  const std::vector<std::int64_t> square = {largest_side, largest_side};
  const auto merges = [](const TextbookKernel& kernel) {
    return sorts(kernel, halving(checked_cells), bitonic_keys());
  };
  const auto sorts_any = [](const TextbookKernel& kernel) {
    return sorts(kernel, sorting(checked_cells), soup<float>(1, 9999));
  };
  static const std::vector<TextbookRule> rules = {
      {"life", "life", square, moves_a_glider, bytes(1, 2)},
      {"B3678/S34678", "day_and_night", square, is_symmetric, bytes(1, 2)},
      {"wireworld", "wireworld", square, moves_an_electron, bytes(1, 4)},
      {"critters", "critters", square, keeps_particles<1, 2>, bytes(1, 2)},
      {"ising", "ising", square, meets_onsager, bytes(1, 2), 1, nullptr, 2},
      {"diffusion", "diffusion", square, keeps_particles<2, 12>, bytes(2, 12), 2},
      {"lattice_gas", "lattice_gas", square, keeps_particles<1, 64>, bytes(1, 64), 1, nullptr, 1, 4},
      {"heat", "heat", square, spreads_over_five, reals(1)},
      {"heat3d", "heat3d", {512, 512, 512}, spreads_over_seven, reals(1)},
      {"gray_scott", "gray_scott", square, reacts, sample_of(Reals(2 * checked_cells, 0.5)), 2},
      {"lattice_boltzmann",
       "lattice_boltzmann",
       {8192, 8192},
       keeps_mass,
       sample_of(fluid_with_obstacle()),
       10},
      {"bitonic_merge", "bitonic_merge", {1 << 26}, merges, sample_of(bitonic_keys()), 2, halving},
      {"bitonic_sort", "bitonic_sort", {1 << 26}, sorts_any, reals(1), 1, sorting},
      {"fft", "fft", {1 << 24}, transforms, reals(2), 2, halving},
  };
  return rules;
}

}  // namespace

Textbook::Textbook(std::shared_ptr<Device> device)
    : device_(std::move(device)), library_(load_on(*device_, "textbook.cu")) {}

double Textbook::seconds(const std::string& rule, const std::vector<std::int64_t>& size) {
  const auto found = std::ranges::find(textbook_rules(), rule, &TextbookRule::rule);
  if (found == textbook_rules().end()) return 0;
  const bool is_cpu = device_->target() == Target::Cpu;
  const auto side = std::uint64_t(size.size() == 1 ? std::sqrt(size[0]) : double(size[0]));
  const std::int64_t width =
      std::min<std::int64_t>(std::bit_ceil(side), is_cpu ? largest_cpu_side : largest_side);
  const std::int64_t height = size.size() == 3 ? width * width : width;
  double& seconds_a_cell = seconds_a_cell_[{rule, width}];
  if (seconds_a_cell == 0) {
    const TextbookKernel kernel(*device_, library_->function(found->kernel), found->cells_a_thread);
    verify(found->check(kernel), "the textbook's " + found->kernel);
    // On a GPU, enough steps to hide the wait for the last.
    const std::int64_t steps = found->job != nullptr || is_cpu ? 1 : width < 4096 ? 1000 : 8;
    const Schedule schedule =
        found->job != nullptr ? found->job(width * height) : counting(steps * found->launches_a_step);
    seconds_a_cell = kernel.seconds(schedule, found->sample, found->fields, width, height) /
                     double(steps * width * height);
  }
  return seconds_a_cell * double(element_count(size));
}

void textbook_workload(Bench& bench) {
  Textbook textbook(bench.gpu_as_device());
  for (const TextbookRule& rule : textbook_rules()) {
    const double seconds = textbook.seconds(rule.rule, rule.usual_size);
    const std::string work = formatted("{}, {:.3g} cells", rule.rule, double(element_count(rule.usual_size)));
    report(rule.job != nullptr
               ? Row{work, "textbook", 1e3 * seconds, "ms"}
               : Row{work, "textbook", double(element_count(rule.usual_size)) / seconds, "cells/s"});
  }
}

}  // namespace gcac::benchmark
