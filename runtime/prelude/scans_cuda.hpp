#pragma once

// The scans of scans.hpp on a GPU. A task is a warp's, and its loads go in batches, so that enough of them
// are in flight.

#include "runtime/prelude/scans.hpp"

namespace gcac::prelude {

// The warps of a launch, or of a fleet's block, and the part of the grid that is theirs.
struct Warps {
  i64 own, count;
  Job job;

  template <class G, class Sharing>
  GCAC_INLINE Warps(const G& grid, const Job& given, const Sharing& sharing) : job(given) {
    if constexpr (requires { sharing.warps; }) {
      own = sharing.warp, count = sharing.warps;
      job.first = 0, job.last = G::rank == 1 ? grid.width : G::rank == 2 ? grid.height : grid.depth;
    } else {
      const u32 in_block = blockDim.x * blockDim.y / 32;
      own = ((i64(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * in_block + thread() / 32;
      count = i64(gridDim.x) * gridDim.y * gridDim.z * in_block;
    }
  }

  static GCAC_INLINE u32 thread() { return threadIdx.y * blockDim.x + threadIdx.x; }
  static GCAC_INLINE i32 lane() { return i32(thread() % 32); }
  static GCAC_INLINE void finish(const auto& sharing) {
    if constexpr (requires { sharing.warps; }) __syncthreads();
  }
};

// The sum of this lane's value and those of the lanes before it.
template <class Sum>
GCAC_INLINE Sum sum_so_far(Sum value) {
  GCAC_UNROLL
  for (int distance = 1; distance < 32; distance *= 2) {
    const Sum before = __shfl_up_sync(~0U, value, distance);
    if (Warps::lane() >= distance) value += before;
  }
  return value;
}

// A lane takes a quad of each run.
template <class Scan, class Arguments>
GCAC_INLINE void scan_rows(const Arguments& a, const auto& sharing) {
  using Sum = decltype(typename Scan::Sum() + 0U);
  constexpr int batch = sizeof(Sum) > 4 ? 2 : 4;
  const auto& grid = Scan::grid(a);
  const Warps warps(grid, a.job, sharing);
  const RowTasks<Scan> tasks(grid, warps.job);
  const i32 length = Scan::length(a), lane = Warps::lane();
  for (i64 number = warps.own; number < tasks.count; number += warps.count) {
    const auto task = tasks.task(a, number);
    const auto term = [&](i32 x) {
      return Sum(Scan::from(a).get(Scan::source(a), task.element, task.source_row, x + Scan::x));
    };
    Sum carry = 0;
    if constexpr (!Scan::is_prefix) {
      for (i32 n = lane; n < length; n += 32) carry += term(task.first + n);
      carry = __shfl_sync(~0U, sum_so_far(carry), 31);
    }
    GCAC_ROLLED
    for (i32 first = task.first; first < task.last; first += batch * run_cells) {
      // From each cell's sum to the next one's.
      Sum steps[batch][quad_cells];
      GCAC_UNROLL
      for (int n = 0; n < batch * quad_cells; ++n) {
        const i32 x = first + n / quad_cells * run_cells + lane * quad_cells + n % quad_cells;
        Sum& step = steps[n / quad_cells][n % quad_cells] = 0;
        if (x < task.last - 1) step = Scan::is_prefix ? term(x) : term(x + length) - term(x);
      }
      GCAC_UNROLL
      for (int run = 0; run < batch; ++run) {
        const Sum own = steps[run][0] + steps[run][1] + steps[run][2] + steps[run][3],
                  so_far = sum_so_far(own);
        Sum sum = carry + so_far - own;
        carry += __shfl_sync(~0U, so_far, 31);
        Quad<decltype(Scan::to(a).get(grid, 0, 0, 0))> quad;
        GCAC_UNROLL
        for (int k = 0; k < quad_cells; sum += steps[run][k++]) quad.cell[k] = sum & Scan::mask;
        const i32 x = first + run * run_cells + lane * quad_cells;
        if (x < task.last) Scan::to(a).quad(grid, task.element, task.row, x / quad_cells) = quad;
      }
    }
  }
  Warps::finish(sharing);
}

// A lane takes a line.
template <class Scan, class Arguments>
GCAC_INLINE void scan_strips(const Arguments& a, const auto& sharing) {
  using Sum = decltype(typename Scan::Sum() + 0U);
  constexpr int batch = 8;
  // About as many as a large GPU runs at once.
  constexpr i64 most_warps = 8192;
  const auto& grid = Scan::grid(a);
  const auto& source = Scan::source(a);
  const Warps warps(grid, a.job, sharing);
  const StripTasks<Scan, 32> tasks(grid, warps.job, minimum(warps.count, most_warps), 2 * batch);
  const i32 length = Scan::length(a);
  for (i64 number = warps.own; number < tasks.count; number += warps.count) {
    const auto task = tasks.task(number);
    const i32 start = task.x + Warps::lane();
    if (Scan::dx == 0 && start >= grid.width) continue;
    const auto term = [&](i32 down) {
      const i32 x = start + Scan::dx * down + Scan::x;
      return Scan::dx == 0 || u32(x) < u32(source.width)
                 ? Sum(Scan::from(a).get(source, task.element, task.source_row(source, down), x))
                 : 0;
    };
    Sum sum = 0;
    const auto take = [&](i32 down, Sum entering, Sum leaving) {
      sum += entering;
      if (const i32 x = start + Scan::dx * down; Scan::dx == 0 || u32(x) < u32(grid.width))
        Scan::to(a).data[Scan::to(a).index(grid, task.element, task.row(grid, down), x)] = sum & Scan::mask;
      sum -= leaving;
    };
    _Pragma("unroll 16") for (i32 down = 0; down < length - 1; ++down) sum += term(down);
    i32 down = 0;
    GCAC_ROLLED
    for (; down + batch <= task.rows; down += batch) {
      Sum entering[batch], leaving[batch];
      GCAC_UNROLL
      for (int n = 0; n < batch; ++n) entering[n] = term(down + n + length - 1), leaving[n] = term(down + n);
      GCAC_UNROLL
      for (int n = 0; n < batch; ++n) take(down + n, entering[n], leaving[n]);
    }
    GCAC_ROLLED
    for (; down < task.rows; ++down) take(down, term(down + length - 1), term(down));
  }
  Warps::finish(sharing);
}

}  // namespace gcac::prelude
