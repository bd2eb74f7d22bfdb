#pragma once

// Folds and reads that a GPU's strips make in passing. They leave what the fold's own kernel would, or
// FieldStore::copy_element, at an address. Nothing was asked for where that is 0.

#include "runtime/prelude/strips.hpp"

namespace gcac::prelude {

// By shuffles, since a strip stands under a condition, and ptxas 13.0 can give a reduction the wrong one.
template <class Join>
GCAC_INLINE u64 over_warp(u64 value, Join join) {
  GCAC_ROLLED
  for (int distance = 1; distance < 32; distance *= 2)
    value = join(value, __shfl_xor_sync(0xFFFFFFFF, value, distance));
  return value;
}

struct SumInPassing {
  u64 total = 0;

  GCAC_INLINE void add(i64 term) { total += term; }
  GCAC_INLINE void add_bits(u32 word, u32 cells, i32 weight) { add(count_ones(word & cells) * weight); }
  GCAC_INLINE void report(i64 address) const {
    const u64 sum = over_warp(total, [](u64 a, u64 b) { return a + b; });
    if (address != 0 && threadIdx.x % 32 == 0 && sum != 0) atomicAdd(reinterpret_cast<u64*>(address), sum);
  }
};

template <class T, bool lowest>
struct ExtremeInPassing {
  static constexpr bool is_real = T(0.5) != T(0);
  T best = neutral();

  static GCAC_INLINE T neutral() {
    if constexpr (is_real)
      return T(reinterpret<f64>(~u64(0)));
    else
      return T((u64(1) << (8 * sizeof(T) - 1)) - lowest);
  }

  // A GPU's own minimum and maximum ignore NaN and put -0 below 0, as order_key does.
  GCAC_INLINE void add(T term) {
    if constexpr (is_real)
      best = lowest ? ::fmin(best, term) : ::fmax(best, term);
    else if constexpr (sizeof(T) == sizeof(i32))
      best = unfused(lowest ? minimum(best, term) : maximum(best, term));
    else
      best = lowest ? minimum(best, term) : maximum(best, term);
  }
  GCAC_INLINE void add_bits(u32 word, u32 cells, i32 /*weight*/) {
    add(lowest ? (~word & cells) == 0 : (word & cells) != 0);
  }
  GCAC_INLINE void report(i64 address) const {
    const u64 own = is_real ? order_key(f64(best), lowest) : order_key(i64(best), lowest);
    const u64 key = over_warp(own, [](u64 a, u64 b) { return maximum(a, b); });
    if (address != 0 && threadIdx.x % 32 == 0) atomicMax(reinterpret_cast<u64*>(address), key);
  }
};

// Whether the row is the lane's to store, so that each cell counts once.
template <class S>
GCAC_INLINE bool owns_row(const S& strip, i32 position, int row) {
  return position >= strip.top && position < strip.bottom && strip.lanes.stores(0) && strip.stores_row(row);
}

template <class Total, class T, int Rows, StripOfValues S>
GCAC_INLINE void add_terms(Total& total, const Patch<T, Rows>& terms, const S& strip, i32 position) {
  GCAC_UNROLL
  for (int i = 0; i < 4 * Rows; ++i)
    if (owns_row(strip, position, i / 4) && (!S::is_border || strip.first_x(0) + i % 4 < strip.grid.width))
      total.add(terms[i]);
}

template <class Total, int Rows, StripOfBits S>
GCAC_INLINE void add_terms(Total& total, const Patch<Word, Rows>& terms, const S& strip, i32 position,
                           i32 weight) {
  GCAC_UNROLL
  for (int i = 0; i < 4 * Rows; ++i) {
    const u32 cells = S::is_border ? cells_between(0, strip.grid.width - strip.first_x(0), i % 4) : ~0U;
    total.add_bits(terms[i], owns_row(strip, position, i / 4) ? cells : 0, weight);
  }
}

// Cell (x, y, z), or the word of a plane that holds it, goes to word `word` from the address.
template <class Stored, class T, int Rows, class S>
GCAC_INLINE void record(const Patch<T, Rows>& patch, const S& strip, i32 position, i32 x, i32 y, i32 z,
                        i64 address, int word) {
  constexpr int rank = S::rank;
  if (position != (rank == 3 ? z : y) || strip.lanes.first_column != x / S::unit || address == 0) return;
  GCAC_UNROLL
  for (int i = 0; i < 4 * Rows; ++i)
    if (i % 4 == x % 4 && (rank < 3 || strip.first_y + i / 4 == y) && owns_row(strip, position, i / 4))
      *reinterpret_cast<Stored*>(reinterpret_cast<u64*>(address) + word) = Stored(patch[i]);
}

}  // namespace gcac::prelude
