#include "compiler/sums/windows.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/prelude/scalar.hpp"

namespace gcac::sums {
namespace {

// A pass over memory costs about as much as this many loads from the cache.
constexpr double pass_cost = 12;
constexpr std::size_t most_stages = 8;

// The order of cells in memory.
bool precedes(const Coordinates& a, const Coordinates& b) {
  return std::tie(a[2], a[1], a[0]) < std::tie(b[2], b[1], b[0]);
}

Coordinates moved(Coordinates offset, const Coordinates& direction, std::int64_t steps) {
  for (int axis = 0; axis < 3; ++axis) offset[axis] += steps * direction[axis];
  return offset;
}

// In order, with one tap for each offset that has a weight.
Taps normalised(Taps taps) {
  if (!std::ranges::is_sorted(taps, precedes, &Tap::offset)) std::ranges::sort(taps, precedes, &Tap::offset);
  std::size_t count = 0;
  for (const Tap& tap : taps)
    if (count > 0 && taps[count - 1].offset == tap.offset)
      taps[count - 1].weight = prelude::wrapping_add(taps[count - 1].weight, tap.weight);
    else
      taps[count++] = tap;
  taps.resize(count);
  std::erase_if(taps, [](const Tap& tap) { return tap.weight == 0; });
  return taps;
}

// Axes and diagonals, each pointing onward in memory.
std::vector<Coordinates> directions(int rank) {
  std::vector<Coordinates> all = {{1, 0, 0}};
  if (rank > 1) all.insert(all.end(), {{0, 1, 0}, {1, 1, 0}, {-1, 1, 0}});
  if (rank > 2) all.insert(all.end(), {{0, 0, 1}, {1, 0, 1}, {-1, 0, 1}});
  return all;
}

// Taps of one weight in a line.
struct Run {
  Tap first;
  std::int64_t length = 1;
};

std::vector<Run> runs_of(const Taps& taps, const Coordinates& direction) {
  std::vector<Run> runs;
  std::vector<std::size_t> run_of(taps.size());
  for (std::size_t at = 0, before = 0; at < taps.size(); ++at) {
    const Coordinates wanted = moved(taps[at].offset, direction, -1);
    while (precedes(taps[before].offset, wanted)) ++before;
    if (taps[before].offset == wanted && taps[before].weight == taps[at].weight) {
      ++runs[run_of[at] = run_of[before]].length;
    } else {
      run_of[at] = runs.size();
      runs.push_back({taps[at]});
    }
  }
  return runs;
}

class Factorer {
 public:
  explicit Factorer(int rank) : rank_(rank) {}

  Factoring by_windows(const Taps& kernel, const Taps& corrections) && {
    cover(kernel);
    made_.taps.insert(made_.taps.end(), corrections.begin(), corrections.end());
    return finish();
  }

  Factoring by_prefix(const Taps& kernel) && {
    made_.stages.push_back({Stage::Kind::Prefix});
    Taps ends;
    for (const auto& [first, length] : runs_of(kernel, {1, 0, 0})) {
      ends.push_back({first.offset, prelude::wrapping_negate(first.weight), 1});
      ends.push_back({moved(first.offset, {1, 0, 0}, length), first.weight, 1});
    }
    cover(normalised(std::move(ends)));
    return finish();
  }

 private:
  // Replaces runs of taps by the window that saves the most, and goes on with what that leaves. A box is a
  // window of windows, and a diamond is two of those along the diagonals.
  void cover(const Taps& taps) {
    double most_saved = double(taps.size()) / 4;
    Coordinates best_direction = {};
    std::int64_t best_length = 0;
    for (const Coordinates& direction : directions(rank_)) {
      if (made_.stages.size() == most_stages) break;
      std::map<std::int64_t, std::int64_t> counts;
      for (const Run& run : runs_of(taps, direction)) ++counts[run.length];
      for (const auto& candidate : counts) {
        const std::int64_t length = candidate.first;
        std::int64_t windows = 0;
        for (const auto& [other, count] : counts) windows += count * (other / length);
        const double saved = double(windows * (length - 1)) - pass_cost;
        if (saved > most_saved)
          std::tie(most_saved, best_direction, best_length) = std::tie(saved, direction, length);
      }
    }
    if (best_length == 0) return void(made_.taps.insert(made_.taps.end(), taps.begin(), taps.end()));
    const std::size_t stage = made_.stages.size();
    made_.stages.push_back({Stage::Kind::Window, taps[0].stage, best_direction, best_length});
    Taps covered, left;
    for (const auto& [first, length] : runs_of(taps, best_direction))
      for (std::int64_t done = 0; done < length;) {
        const bool fits = done + best_length <= length;
        (fits ? covered : left)
            .push_back({moved(first.offset, best_direction, done), first.weight, fits ? stage : first.stage});
        done += fits ? best_length : 1;
      }
    cover(normalised(std::move(covered)));
    cover(normalised(std::move(left)));
  }

  void need(std::size_t index, const Coordinates& low, const Coordinates& high) {
    Stage& stage = made_.stages[index];
    const bool is_first = !std::exchange(stage.is_used, true);
    for (int axis = 0; axis < 3; ++axis) {
      stage.low[axis] = is_first ? low[axis] : std::min(stage.low[axis], low[axis]);
      stage.high[axis] = is_first ? high[axis] : std::max(stage.high[axis], high[axis]);
    }
  }

  Factoring finish() {
    std::vector<std::size_t> uses(made_.stages.size());
    for (const Tap& tap : made_.taps) {
      need(tap.stage, tap.offset, tap.offset);
      ++uses[tap.stage];
    }
    for (std::size_t index = made_.stages.size(); index-- > 0;) {
      const Stage& stage = made_.stages[index];
      if (!stage.is_used) continue;
      if (stage.kind == Stage::Kind::Prefix) need(0, stage.low, moved(stage.high, {1, 0, 0}, -1));
      if (stage.kind == Stage::Kind::Window)
        for (const std::int64_t end : {std::int64_t(0), stage.length - 1})
          need(stage.source, moved(stage.low, stage.direction, end), moved(stage.high, stage.direction, end));
      made_.cost += pass_cost;
      made_.cost += double(uses[index]) + (uses[index] > most_unrolled_taps ? pass_cost : 0);
    }
    return std::move(made_);
  }

  int rank_;
  Factoring made_;
};

}  // namespace

Factoring factor(Taps kernel, int rank) {
  kernel = normalised(std::move(kernel));
  if (kernel.empty()) return {};
  // Neighborhoods leave out the centre. It is cheaper to add that with the rest, and take it away again.
  Taps corrections;
  const auto next = std::ranges::lower_bound(kernel, Coordinates(), precedes, &Tap::offset);
  if (next != kernel.begin() && next != kernel.end() && next->offset != Coordinates() &&
      std::prev(next)->offset == moved({}, next->offset, -1)) {
    corrections.push_back({.weight = prelude::wrapping_negate(next->weight)});
    kernel.insert(next, {.weight = next->weight});
  }
  Factoring windows = Factorer(rank).by_windows(kernel, corrections);
  // Prefixes along the last axis would reach through every process's slab.
  if (rank == 1 || windows.cost < 4 * pass_cost) return windows;
  kernel.insert(kernel.end(), corrections.begin(), corrections.end());
  Factoring prefix = Factorer(rank).by_prefix(normalised(std::move(kernel)));
  return prefix.cost < windows.cost ? prefix : windows;
}

}  // namespace gcac::sums
