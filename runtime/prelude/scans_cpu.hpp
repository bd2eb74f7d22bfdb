#pragma once

// The scans of scans.hpp on a CPU. The sums in progress stay in a thread's first cache.

#include "runtime/prelude/scans.hpp"
#include "runtime/prelude/simd_cpu.hpp"

namespace gcac::prelude {

// Turns values into their sums so far, in vectors of 16 bytes, within which every processor shifts quickly.
// It may go up to a vector past `count`.
template <class T, int... lane>
GCAC_INLINE void accumulate(T* values, i32 count, T start) {
  constexpr int lanes = 16 / sizeof(T);
  if constexpr (sizeof...(lane) < lanes) {
    accumulate<T, lane..., sizeof...(lane)>(values, count, start);
  } else {
    typedef T Lanes __attribute__((vector_size(16)));  // NOLINT: `using` loses the attribute
    const Lanes zero = {};
    Lanes carry = zero + start;
    for (i32 at = 0; at < count; at += lanes) {
      Lanes sums;
      __builtin_memcpy(&sums, &values[at], sizeof sums);
      sums += shuffle<(lanes + lane - 1)...>(zero, sums);
      if constexpr (lanes > 2) sums += shuffle<(lanes + lane - 2)...>(zero, sums);
      if constexpr (lanes > 4) sums += shuffle<(lanes + lane - 4)...>(zero, sums);
      if constexpr (lanes > 8) sums += shuffle<(lanes + lane - 8)...>(zero, sums);
      const Lanes total = shuffle<(lanes - 1 + 0 * lane)...>(sums, sums);
      sums += carry;
      carry += total;
      __builtin_memcpy(&values[at], &sums, sizeof sums);
    }
  }
}

// Arguments are copied, so that the compiler sees that no store changes them.
template <class Scan, class Arguments>
GCAC_INLINE void scan_rows(const Arguments a, Share share) {
  using Sum = typename Scan::Sum;
  const RowTasks<Scan> tasks(Scan::grid(a), a.job);
  const i32 length = Scan::length(a);
  alignas(64) Sum sums[fold_cells + 16] = {};
  for (i64 number = share.begin(tasks.count); number < share.end(tasks.count); ++number) {
    const auto task = tasks.task(a, number);
    const auto term = [&](i32 x) {
      return Sum(Scan::from(a).get(Scan::source(a), task.element, task.source_row, x + Scan::x));
    };
    Sum sum = 0;
    for (i32 n = 0; !Scan::is_prefix && n < length; ++n) sum += term(task.first + n);
    auto* const row = &Scan::to(a).data[Scan::to(a).index(Scan::grid(a), task.element, task.row, 0)];
    row[task.first] = sum & Scan::mask;
    for (i32 first = task.first; first < task.last - 1; first += fold_cells) {
      const i32 count = minimum(fold_cells, task.last - 1 - first);
      for (i32 n = 0; n < count; ++n)
        sums[n] = Scan::is_prefix ? term(first + n) : term(first + n + length) - term(first + n);
      accumulate(sums, count, sum);
      sum = sums[count - 1];
      for (i32 n = 0; n < count; ++n) row[first + 1 + n] = sums[n] & Scan::mask;
    }
  }
}

template <class Scan, class Arguments>
GCAC_INLINE void scan_strips(const Arguments a, Share share) {
  using Sum = typename Scan::Sum;
  // Long enough for the processor to fetch ahead.
  constexpr i32 block = 8192 / sizeof(Sum);
  const auto& grid = Scan::grid(a);
  const auto& source = Scan::source(a);
  const i32 length = Scan::length(a);
  // A thread has 16 parts, and gets about two tasks.
  const StripTasks<Scan, block> tasks(grid, a.job, (share.parts + 7) / 8, length / 4 + 1);
  for (i64 number = share.begin(tasks.count); number < share.end(tasks.count); ++number) {
    const auto task = tasks.task(number);
    alignas(64) Sum sums[block] = {};
    // Calls visit(sum, x) for the lines that are inside a grid of this width, `down` rows into the strip.
    const auto for_lines = [&](i32 down, i32 shift, i32 width, auto visit) {
      const i32 start = task.x + Scan::dx * down + shift;
      const i32 first = maximum(-start, 0), last = minimum(width - start, block);
      for (i32 n = first; n < last; ++n) visit(sums[n], start + n);
    };
    const auto add_row = [&](i32 down, int sign) {
      const i64 row = task.source_row(source, down);
      for_lines(down, Scan::x, source.width, [&](Sum& sum, i32 x) {
        const auto term = Sum(Scan::from(a).get(source, task.element, row, x));
        sum = sign > 0 ? sum + term : sum - term;
      });
    };
    for (i32 down = 1 - length; down < task.rows; ++down) {
      add_row(down + length - 1, 1);
      if (down < 0) continue;
      auto* const row = &Scan::to(a).data[Scan::to(a).index(grid, task.element, task.row(grid, down), 0)];
      for_lines(down, 0, grid.width, [&](Sum sum, i32 x) { row[x] = sum & Scan::mask; });
      add_row(down, -1);
    }
  }
}

template <class Gather, class Arguments>
GCAC_INLINE void gather_taps(const Arguments a, Share share) {
  using Sum = typename Gather::Sum;
  using Wide = decltype(Sum() + 0U);
  constexpr i32 block = 2048 / sizeof(Sum), batch = 4;
  const auto& source = Gather::source(a);
  const BlockTasks<Gather, block> tasks(Gather::grid(a), a.job);
  const i32 count = Gather::count(a);
  for (i64 number = share.begin(tasks.count); number < share.end(tasks.count); ++number) {
    const auto task = tasks.task(Gather::grid(a), number);
    alignas(64) Sum sums[block] = {};
    for (i32 first = 0; first < count; first += batch) {
      Tap<Sum> taps[batch];
      i64 rows[batch];
      GCAC_UNROLL
      for (int n = 0; n < batch; ++n) {
        taps[n] = Gather::tap(a, minimum(first + n, count - 1));
        if (first + n >= count) taps[n].weight = 0;
        rows[n] = source.row_of(task.y + taps[n].dy, task.z + taps[n].dz);
      }
      for (i32 cell = 0; cell < task.cells; ++cell) {
        GCAC_UNROLL
        for (int n = 0; n < batch; ++n)
          sums[cell] += Sum(Wide(taps[n].weight) * Sum(Gather::from(a).get(source, task.element, rows[n],
                                                                           task.x + taps[n].dx + cell)));
      }
    }
    auto* const row =
        &Gather::to(a).data[Gather::to(a).index(Gather::grid(a), task.element, task.row, task.x)];
    for (i32 cell = 0; cell < task.cells; ++cell) row[cell] = sums[cell] & Gather::mask;
  }
}

}  // namespace gcac::prelude
