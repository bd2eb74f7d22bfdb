#pragma once

// Steps whose links are x ^ d, for powers of two d. A warp takes the cells that differ in the five lowest
// bits of x, one for each lane, and in a few others, which each thread holds in its registers. Whatever steps
// cross only those bits need no other cells, so they run in one pass and in place. Only a GPU does this.
//
// A rule is a struct with
//   grid(a), bits                           the grid, and how many bits a thread holds
//   Cell, load(), store(), shuffled()       a cell's fields
//   tested_bits(u)                          the bits of x that a step depends on, apart from is_upper
//   advance(a, u, x, y, z, is_upper, own, partner)
// and a step's first uniform is the place of its bit among the warp's.

#include "runtime/prelude/fields.hpp"

namespace gcac::prelude {

template <class T>
GCAC_INLINE T across_lanes(T value, int distance) {
  return T(__shfl_xor_sync(0xFFFFFFFF, +value, distance));
}

// Where a thread's cells lie along x.
template <int Bits>
struct HeldCells {
  i32 first, bits[Bits];

  // The thread's number is x with the held bits taken out. The masks show the compiler that x is positive.
  GCAC_INLINE HeldCells(i32 thread, i32 held) : first(thread) {
    GCAC_UNROLL
    for (int n = 0; n < Bits; ++n, held &= held - 1) {
      bits[n] = held & -held & 0x3FFFFFFF;
      first += first & -bits[n];
    }
    first &= 0x3FFFFFFF;
  }
  GCAC_INLINE i32 operator()(int cell) const {
    u32 x = first;
    GCAC_UNROLL
    for (int n = 0; n < Bits; ++n) x |= cell >> n & 1 ? bits[n] : 0;
    return i32(x);
  }
};

// Hides that a value is loop-invariant, or the compiler would hoist all that follows from it into registers.
GCAC_INLINE i32 afresh(i32 value) { return __shfl_sync(0xFFFFFFFF, value, 0); }

template <class Rule, class Arguments, class Uniforms, class Position>
GCAC_INLINE void exchange_once(typename Rule::Cell* cells, const Arguments& a, const Uniforms& u,
                               Position x_of, i32 y, i32 z) {
  constexpr int count = 1 << Rule::bits;
  const i32 place = *reinterpret_cast<const i32*>(&u);
  if (place < 5) {
    const bool is_upper = threadIdx.x >> place & 1;
    GCAC_UNROLL
    for (int cell = 0; cell < count; ++cell)
      cells[cell] = Rule::advance(a, u, x_of(cell), y, z, is_upper, cells[cell],
                                  Rule::shuffled(cells[cell], 1 << place));
  }
  GCAC_UNROLL
  for (int bit = 0; bit < Rule::bits; ++bit) {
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

template <class Rule, class Arguments>
GCAC_INLINE void exchange(const Arguments& a, Share /*share*/) {
  using Held = HeldCells<Rule::bits>;
  constexpr int count = 1 << Rule::bits;
  const auto& grid = Rule::grid(a);
  const i64 thread = i64(blockIdx.x) * blockDim.x + threadIdx.x;
  const i32 threads_in_row = grid.width >> Rule::bits, in_row = i32(thread) & (threads_in_row - 1);
  const Part part(grid, a.job);
  if (thread >= threads_in_row * part.rows()) return;
  const i64 row = grid.rank == 1 ? 0 : part.first_row + thread / threads_in_row;
  const i32 z = grid.rank == 3 ? i32(row / grid.height) : 0, y = i32(row - i64(z) * grid.height);

  typename Rule::Cell cells[count];
  const Held loaded(in_row, a.job.thread_mask);
  GCAC_UNROLL
  for (int cell = 0; cell < count; ++cell) cells[cell] = Rule::load(a, row, loaded(cell));
  GCAC_ROLLED
  for (int step = 0; step < a.job.steps; ++step) {
    const auto& u = a.steps[step];
    // Where a step tests no bit of x in which a thread's cells differ, what follows from x is computed once.
    if ((Rule::tested_bits(u) & a.job.thread_mask) == 0)
      exchange_once<Rule>(
          cells, a, u, [&](int /*cell*/) { return loaded.first; }, y, z);
    else
      exchange_once<Rule>(cells, a, u, Held(in_row, afresh(a.job.thread_mask)), y, z);
  }
  const Held stored(in_row, afresh(a.job.thread_mask));
  GCAC_UNROLL
  for (int cell = 0; cell < count; ++cell) Rule::store(a, row, stored(cell), cells[cell]);
}

}  // namespace gcac::prelude
