#pragma once

// Steps whose links are x ^ d, for powers of two d. A warp takes the cells that differ in the five lowest
// bits of x, one for each lane, and in a few others, which each thread holds in its registers. Whatever steps
// cross only those bits need no other cells, so they run in one pass and in place. Only a GPU does this.
//
// A rule is a struct with
//   grid(a), bits                           the grid, and how many bits a thread holds
//   Cell, load(), store(), shuffled()       a cell's fields
//   advance(a, u, x, y, z, is_upper, own, partner)
// and a step's first uniform is the place of its bit among the warp's.

#include "runtime/prelude/fields.hpp"

namespace gcac::prelude {

template <class T>
GCAC_INLINE T across_lanes(T value, int distance) {
  return T(__shfl_xor_sync(0xFFFFFFFF, +value, distance));
}

template <class Rule, class Arguments>
GCAC_INLINE void exchange(const Arguments& a, Share /*share*/) {
  constexpr int bits = Rule::bits, count = 1 << bits;
  const auto& grid = Rule::grid(a);
  const i64 thread = i64(blockIdx.x) * blockDim.x + threadIdx.x;
  const i32 threads_in_row = grid.width >> bits;
  const i64 row = grid.rank == 1 ? thread >= threads_in_row : thread / threads_in_row;
  if (row >= grid.rows) return;
  const i32 z = grid.rank == 3 ? i32(row / grid.height) : 0, y = i32(row - i64(z) * grid.height);

  // The thread's number is x with the held bits taken out.
  i32 first_x = i32(thread) & (threads_in_row - 1), held[bits];
  GCAC_UNROLL
  for (i32 n = 0, rest = a.job.columns; n < bits; ++n, rest &= rest - 1) {
    held[n] = rest & -rest;
    first_x += first_x & -held[n];
  }
  const auto x_of = [&](int cell) {
    i32 offset = 0;
    GCAC_UNROLL
    for (int n = 0; n < bits; ++n) offset |= cell >> n & 1 ? held[n] : 0;
    return first_x | offset;
  };

  typename Rule::Cell cells[count];
  GCAC_UNROLL
  for (int cell = 0; cell < count; ++cell) cells[cell] = Rule::load(a, row, x_of(cell));
  GCAC_ROLLED
  for (int step = 0; step < i32(a.job.count); ++step) {
    const auto& u = a.steps[step];
    const i32 place = *reinterpret_cast<const i32*>(&u);
#ifdef __CUDA_ARCH__
    // Hides that x stays the same, or the compiler would keep it in a register for every cell.
    asm volatile("" : "+r"(first_x));
#endif
    if (place < 5) {
      const bool is_upper = threadIdx.x >> place & 1;
      GCAC_UNROLL
      for (int cell = 0; cell < count; ++cell)
        cells[cell] = Rule::advance(a, u, x_of(cell), y, z, is_upper, cells[cell],
                                    Rule::shuffled(cells[cell], 1 << place));
    }
    GCAC_UNROLL
    for (int bit = 0; bit < bits; ++bit) {
      if (place != 5 + bit) continue;
      GCAC_UNROLL
      for (int lower = 0; lower < count; ++lower) {
        const int upper = lower | 1 << bit;
        if (upper == lower) continue;
        const auto below = cells[lower], above = cells[upper];
        cells[lower] = Rule::advance(a, u, x_of(lower), y, z, false, below, above);
        cells[upper] = Rule::advance(a, u, x_of(upper), y, z, true, above, below);
      }
    }
  }
  GCAC_UNROLL
  for (int cell = 0; cell < count; ++cell) Rule::store(a, row, x_of(cell), cells[cell]);
}

}  // namespace gcac::prelude
