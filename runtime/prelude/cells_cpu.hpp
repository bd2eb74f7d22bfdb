#pragma once

// The loops of cells.hpp on a CPU. A thread takes chunks of rows, and the compiler vectorises their inner
// cells.

#include "runtime/prelude/cells.hpp"

#ifdef __clang__
#define GCAC_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define GCAC_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace gcac::prelude {

// The first `count` digits of every cell of a run, by transposing the 32 calls that give them.
inline void draw_for_run(i64 stream, i32 run, i32 y, i32 z, int count, u32* digits) {
  using Words = u32 __attribute__((vector_size(16)));
  Words rows[32];
  __builtin_memset(digits, 0, sizeof rows);
  for (int digit = 0; digit < count; ++digit) {
    const Block block = digits_of_run(stream, run, y, z, digit);
    for (int k = 0; k < 4; ++k) digits[4 * (31 - digit) + k] = block.word[k];
  }
  __builtin_memcpy(rows, digits, sizeof rows);
  u32 low = 0x0000FFFF;
  GCAC_UNROLL
  for (int half = 16; half != 0; half /= 2, low ^= low << half)
    for (int group = 0; group < 32; group += 2 * half)
      for (int row = group; row < group + half; ++row) {
        const Words exchanged = ((rows[row] >> half) ^ rows[row + half]) & low;
        rows[row] ^= exchanged << half;
        rows[row + half] ^= exchanged;
      }
  __builtin_memcpy(digits, rows, sizeof rows);
}

// One cell and its result.
template <class Result>
struct Cell {
  Result result;
  i64 row;
  i32 x;

  template <class T, class Get>
  GCAC_INLINE void store(const Array<T>& field, const Shape& shape, int element, Get get) const {
    field.data[field.index(shape, element, row, x)] = T(get(result));
  }

  template <int Bits, bool Signed, class Get>
  GCAC_INLINE void store(const Planes<Bits, Signed>& field, const Shape& shape, int element, Get get) const {
    for (int bit = 0; bit < Bits; ++bit) {
      u32& word = field.run(shape, element * Bits + bit, row, x >> 7).cell[x & 3];
      word = (word & ~(u32(1) << (x >> 2 & 31))) | (u32(get(result)) >> bit & 1) << (x >> 2 & 31);
    }
  }
};

// Calls use(x, result) for each cell of a chunk.
template <class Rule, bool independent, class Use, class Arguments>
GCAC_INLINE void for_chunk(const Arguments& a, i64 row, i32 first, Use use) {
  const RowOf<Rule> line(Rule::grid(a), row);
  const i32 last = minimum(first + fold_cells, Rule::grid(a).width);
  u32 digits[Rule::draws + 1][fold_cells];
  for (int n = 0; n < Rule::draws; ++n)
    for (i32 x = first; x < last; x += run_cells)
      draw_for_run(Rule::stream(a, n), x / run_cells, line.y, line.z, Rule::digits, &digits[n][x - first]);
  const auto compute = [&](auto site, i32 x) __attribute__((always_inline)) {
    site = {x, line.y, line.z, row};
    for (int n = 0; n < Rule::draws; ++n) site.digits[n] = digits[n][x - first];
    use(x, Rule::cell(a, site));
  };
  const i32 inner_first = minimum(maximum(line.inner_first, first), last);
  const i32 inner_last = maximum(minimum(line.inner_last, last), inner_first);
  if constexpr (independent) {
    GCAC_INDEPENDENT
    for (i32 x = inner_first; x < inner_last; ++x) compute(Site<Place::Inner, Rule::draws>(), x);
  } else {
    for (i32 x = inner_first; x < inner_last; ++x) compute(Site<Place::Inner, Rule::draws>(), x);
  }
  if constexpr (Rule::reach[0] + Rule::reach[1] + Rule::reach[2] > 0)
    for (i32 x = first == inner_first ? inner_last : first; x < last;
         x = x + 1 == inner_first ? inner_last : x + 1)
      compute(Site<Place::Edge, Rule::draws>(), x);
}

// Arguments are copied, so that the compiler sees that no store changes them.
template <class Rule, class Arguments>
GCAC_INLINE void update_cells(const Arguments a, Share share) {
  const Part part(Rule::grid(a), a.job);
  const i64 chunks = part.chunks, tasks = part.rows() * chunks;
  for (i64 task = share.begin(tasks); task < share.end(tasks); ++task) {
    const i64 down = chunks == 1 ? task : task / chunks, row = part.first_row + down;
    for_chunk<Rule, Rule::is_independent>(
        a, row, (part.first_chunk + i32(task - down * chunks)) * fold_cells,
        [&](i32 x, const typename Rule::Result& result) __attribute__((always_inline)) {
          Rule::store(a, Cell<typename Rule::Result>{result, row, x});
        });
  }
}

template <Fold kind>
inline void fold_into(u64* result, u64 total) {
  u64 seen = __atomic_load_n(result, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(result, &seen, fold_join<kind>(seen, total), true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
  }
}

template <class Rule, Fold kind, class Arguments>
GCAC_INLINE void fold_cells_of(const Arguments a, Share share) {
  const Part part(Rule::grid(a), a.job);
  const i64 chunks = part.chunks, tasks = part.rows() * chunks;
  u64 total = 0;
  for (i64 task = share.begin(tasks); task < share.end(tasks); ++task) {
    const i64 down = chunks == 1 ? task : task / chunks, row = part.first_row + down;
    const i32 first = (part.first_chunk + i32(task - down * chunks)) * fold_cells;
    if constexpr (kind == Fold::RealSum) {
      f64 terms[fold_cells + 1];
      for_chunk<Rule, true>(a, row, first, [&](i32 x, f64 term) { terms[x - first] = term; });
      for (i32 count = minimum(Rule::grid(a).width - first, fold_cells); count > 1; count = (count + 1) / 2) {
        terms[count] = -0.0;
        for (i32 n = 0; n < (count + 1) / 2; ++n) terms[n] = terms[2 * n] + terms[2 * n + 1];
      }
      a.job.results[task] = reinterpret<u64>(terms[0]);
    } else {
      for_chunk<Rule, false>(a, row, first, [&](i32 /*x*/, auto term) {
        total = fold_join<kind>(total, fold_term<kind>(term));
      });
    }
  }
  if (kind != Fold::RealSum) fold_into<kind>(a.job.results, total);
}

// A fold of planes, a word at a time.
template <class Rule, Fold kind, class Arguments>
GCAC_INLINE void fold_runs_of(const Arguments a, Share share) {
  const Part part(Rule::grid(a), a.job);
  const i64 runs = part.last_run - part.first_run, tasks = part.rows() * runs;
  u64 total = 0;
  for (i64 task = share.begin(tasks), row = task / runs, column = task % runs; task < share.end(tasks);
       ++task) {
    total =
        fold_join<kind>(total, fold_run<Rule, kind>(a, part.first_row + row, part.first_run + i32(column)));
    if (++column == runs) column = 0, ++row;
  }
  fold_into<kind>(a.job.results, total);
}

}  // namespace gcac::prelude
