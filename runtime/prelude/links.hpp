#pragma once

// Writes through links. They land on the new copy of a field, in any order, with the same result.

#include "runtime/prelude/fields.hpp"
#include "runtime/prelude/limbs.hpp"

namespace gcac::prelude {

// Replaces a cell by change(cell), atomically.
template <class T, class Change>
GCAC_INLINE void update_atomically(T* cell, Change change) {
#ifdef __CUDACC__
  // A GPU swaps no less than 32 bits, so a narrower cell is changed inside its word.
  const auto swap_within = [&](auto word_type) {
    using Word = decltype(word_type);
    Word* const word = reinterpret_cast<Word*>(u64(cell) & ~u64(sizeof(Word) - 1));
    const int shift = 8 * int(u64(cell) % sizeof(Word));
    const Word mask = ~Word(0) >> 8 * (sizeof(Word) - sizeof(T)) << shift;
    for (Word seen = *static_cast<volatile Word*>(word);;) {
      const T changed = change(reinterpret<T>(Word(seen >> shift)));
      Word bits = 0;
      memcpy(&bits, &changed, sizeof changed);
      const Word expected = seen, wanted = (seen & ~mask) | bits << shift;
      if (wanted == expected || (seen = atomicCAS(word, expected, wanted)) == expected) return;
    }
  };
  if constexpr (sizeof(T) == 8)
    swap_within(u64());
  else
    swap_within(u32());
#else
  T seen, changed;
  __atomic_load(cell, &seen, __ATOMIC_RELAXED);
  // Most minima and maxima change nothing, and then need no lock.
  do changed = change(seen);
  while (__builtin_memcmp(&changed, &seen, sizeof seen) != 0 &&
         !__atomic_compare_exchange(cell, &seen, &changed, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
#endif
}

enum class Combine { Add, Min, Max, And, Or, Xor };

template <Combine how, int Bits, class T>
GCAC_INLINE T combined(T old, T value) {
  if constexpr (decltype(+value)(0.5) != 0)
    return order_key(f64(value), how == Combine::Min) > order_key(f64(old), how == Combine::Min) ? value
                                                                                                 : old;
  else if constexpr (how == Combine::Add)
    return T(T(-1) < 0 ? wrap_signed(wrapping_add(old, value), Bits)
                       : wrap_unsigned(wrapping_add(old, value), Bits));
  else if constexpr (how == Combine::Min)
    return minimum(old, value);
  else if constexpr (how == Combine::Max)
    return maximum(old, value);
  else
    return T(how == Combine::And ? old & value : how == Combine::Or ? old | value : old ^ value);
}

template <Combine how, int Bits, class T, class G>
GCAC_INLINE void combine_at(const Array<T>& field, const G& grid, i64 element, i64 x, i64 y, i64 z,
                            typename Array<T>::Cell value) {
  if (!grid.holds(x, y, z)) return;
  T* const cell = &field.data[field.index(grid, element, grid.row_of(i32(y), i32(z)), i32(x))];
#ifdef __CUDACC__
  // Under contention a compare-and-swap keeps retrying, and these have atomics of their own.
  if constexpr (how == Combine::Add && Bits == 32 && sizeof(T) == 4)
    return void(atomicAdd(reinterpret_cast<u32*>(cell), u32(value)));
  if constexpr (how == Combine::Add && Bits == 64)
    return void(atomicAdd(reinterpret_cast<u64*>(cell), u64(value)));
#else
  if constexpr (how == Combine::Add && Bits == 8 * sizeof(T)) {
    if (value != 0) __atomic_fetch_add(cell, value, __ATOMIC_RELAXED);
    return;
  }
#endif
  update_atomically(cell, [value](T old) { return combined<how, Bits>(old, value); });
}

#ifndef __CUDACC__
// Where a tally has a row for each share of the launch, a thread has its own, and needs no lock.
template <Combine how, class T, class G>
GCAC_INLINE void tally_at(const Array<T>& field, const G& grid, Share share, i64 bin,
                          typename Array<T>::Cell value) {
  if (share.parts > grid.height)
    return combine_at<how, 64>(field, grid, 0, bin, share.first % grid.height, 0, value);
  T& cell = field.data[field.index(grid, 0, share.first, i32(bin))];
  cell = combined<how, 64>(cell, value);
}

template <class Real, class G>
GCAC_INLINE void add_to_limbs(const Array<i64>& field, const G& grid, Share share, i64 first, Real term) {
  const Limbs<Real> limbs(term);
  GCAC_UNROLL
  for (int n = 0; n < limbs.count; ++n)
    tally_at<Combine::Add>(field, grid, share, first + limbs.first + n, limbs.parts[n]);
}
#endif

// With `<=` the lowest writer wins, so writers first claim their cells and then write where they won. A
// claim of a later launch beats every earlier one, which saves clearing them.
GCAC_INLINE u64 claim_of(const Shape& shape, i64 row, i32 x, const Job& job) {
  return u64(job.claim) << 40 | (0xFFFFFFFFFF - u64(row * shape.width + x));
}

template <class G>
GCAC_INLINE void claim_at(const Array<u64>& claims, u64 claim, const G& grid, i64 element, i64 x, i64 y,
                          i64 z) {
  if (!grid.holds(x, y, z)) return;
  u64* const cell = &claims.data[claims.index(grid, element, grid.row_of(i32(y), i32(z)), i32(x))];
#ifdef __CUDACC__
  atomicMax(cell, claim);
#else
  update_atomically(cell, [claim](u64 old) { return maximum(old, claim); });
#endif
}

template <class T, class G>
GCAC_INLINE void assign_at(const Array<T>& field, const Array<u64>& claims, u64 claim, const G& grid,
                           i64 element, i64 x, i64 y, i64 z, typename Array<T>::Cell value) {
  if (!grid.holds(x, y, z)) return;
  const i64 index = field.index(grid, element, grid.row_of(i32(y), i32(z)), i32(x));
  if (claims.data[index] == claim) field.data[index] = value;
}

}  // namespace gcac::prelude
