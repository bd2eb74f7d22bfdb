#pragma once

// The general strategy on a CPU. A thread takes chunks of rows, and goes along each a pack at a time: a few
// vectors of adjacent cells. A rule is a struct with grid(a) and the draws of cells.hpp, and
//   cells                      how many make a pack
//   grain                      the fewest that a thread may take: whole packs, or packets
//   compute(a, chunk, terms)   stores the chunk's new values, or leaves its terms of a fold

#include "runtime/prelude/draws_cpu.hpp"
#include "runtime/prelude/packs_cpu.hpp"

#ifdef __clang__
#define GCAC_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define GCAC_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace gcac::prelude {

// Calls visit(chunk) for the share's cells, which it may begin and end at any multiple of `grain`.
template <int grain, class G, class Visit>
GCAC_INLINE void for_chunks(const G& grid, const Job& job, Share share, Visit visit) {
  const Part part(grid, job);
  // A wavefront's shares of a single row are its whole chunks.
  const i64 cells = G::rank > 1       ? (job.right > 0 ? job.right : grid.width) - job.left
                    : part.chunks > 1 ? i64(part.chunks) * fold_cells
                                      : job.last - job.first;
  const i64 grains = (cells + grain - 1) / grain;
  if (grains == 0) return;
  const i64 begin = share.begin(part.rows() * grains);
  i64 left = share.end(part.rows() * grains) - begin, row = part.first_row + begin / grains,
      done = begin % grains;
  i32 z = G::rank == 3 ? i32(row / grid.height) : 0, y = i32(row - i64(z) * grid.height);
  while (left > 0) {
    const i64 count = minimum(minimum(left, grains - done), fold_cells / grain - done % (fold_cells / grain));
    const i64 first = i64(part.first_packet) * packet_cells + done * grain;
    if (first < grid.width)
      visit(Chunk{row, y, z, i32(first), i32(minimum<i64>(first + count * grain, grid.width)), share});
    left -= count;
    if ((done += count) < grains) continue;
    done = 0, ++row;
    if (++y == grid.height) y = 0, ++z;
  }
}

// Arguments are copied, so that the compiler sees that no store changes them.
template <class Rule, class Arguments>
GCAC_INLINE void update_cells(const Arguments a, Share share) {
  for_chunks<Rule::grain>(
      Rule::grid(a), a.job,
      share, [&](const Chunk& chunk) __attribute__((always_inline)) { Rule::compute(a, chunk, nullptr); });
}

template <Fold kind>
inline void fold_into(u64* result, u64 total) {
  u64 seen = __atomic_load_n(result, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(result, &seen, fold_join<kind>(seen, total), true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
  }
}

// Each level of the tree goes to the other array, so that its loop may be vectorised.
GCAC_OUT_OF_LINE f64 sum_in_pairs(f64* terms, f64* spare, i32 count) {
  if (count == 1) return terms[0];
  terms[count] = -0.0;
  GCAC_INDEPENDENT
  for (i32 n = 0; n < (count + 1) / 2; ++n) spare[n] = terms[2 * n] + terms[2 * n + 1];
  return sum_in_pairs(spare, terms, (count + 1) / 2);
}

// The least or the greatest of some reals, which whole vectors hold. They are ordered as integers.
template <Fold kind, class Real>
GCAC_INLINE Real extreme_of(const Real* terms, i32 count) {
  constexpr int lanes = vector_bytes / sizeof(Real);
  using Keys = Signed<Vector<Real, lanes>>;
  using Key = Lane<Keys>;
  constexpr Key largest = Key(~u64(0) >> (65 - 8 * sizeof(Key))), turned = kind == Fold::Min ? -1 : 0;
  const auto ordered = [](auto bits) { return bits < 0 ? bits ^ largest : bits; };
  const Keys none = splat<Keys>(~largest);  // A NaN.
  Keys best = none;
  for (i32 n = 0; n < count; n += lanes) {
    const auto some = load<lanes>(&terms[n]);
    best = maximum<Keys>(best,
                         (some == some) & first_lanes<Keys>(count - n) ? ordered(Keys(some)) ^ turned : none);
  }
  Key key = best[0];
  for (int lane = 1; lane < lanes; ++lane) key = maximum<Key>(key, best[lane]);
  return reinterpret<Real>(ordered(key ^ turned));
}

template <Fold kind, class T>
GCAC_OUT_OF_LINE u64 fold_terms(const T* terms, i32 count) {
  if constexpr (T(0.5) != 0) {
    return fold_term<kind>(extreme_of<kind>(terms, count));
  } else if constexpr (kind == Fold::Sum) {
    typename Integers<sizeof(T) <= 2 ? 4 : 8>::Unsigned sum = 0;
    for (i32 n = 0; n < count; ++n) sum += terms[n];
    return sizeof(T) <= 2 ? u64(i32(sum)) : sum;
  } else {
    T best = terms[0];
    for (i32 n = 0; n < count; ++n)
      best = kind == Fold::Min ? minimum(best, terms[n]) : maximum(best, terms[n]);
    return fold_term<kind>(best);
  }
}

// A real sum leaves a total for each chunk, as the order matters.
template <class Rule, Fold kind, class Arguments>
GCAC_INLINE void fold_cells_of(const Arguments a, Share share) {
  const Part part(Rule::grid(a), a.job);
  u64 total = 0;
  for_chunks<kind == Fold::RealSum ? fold_cells : Rule::grain>(
      Rule::grid(a), a.job, share, [&](const Chunk& chunk) __attribute__((always_inline)) {
        alignas(vector_bytes) typename Rule::Result terms[2][fold_cells + vector_bytes];
        const i32 count = chunk.last - chunk.first;
        Rule::compute(a, chunk, terms[0]);
        if constexpr (kind == Fold::RealSum)
          a.job.results[(chunk.row - part.first_row) * part.chunks + chunk.first / fold_cells -
                        part.first_chunk] = reinterpret<u64>(sum_in_pairs(terms[0], terms[1], count));
        else
          total = fold_join<kind>(total, fold_terms<kind>(terms[0], count));
      });
  if (kind != Fold::RealSum) fold_into<kind>(a.job.results, total);
}

// Calls visit(row, column) for the share's packets.
template <class G, class Visit>
GCAC_INLINE void for_packets(const G& grid, const Job& job, Share share, Visit visit) {
  const Part part(grid, job);
  const i64 packets = part.last_packet - part.first_packet, tasks = part.rows() * packets;
  for (i64 task = share.begin(tasks), row = task / packets, column = task % packets; task < share.end(tasks);
       ++task) {
    visit(part.first_row + row, part.first_packet + i32(column));
    if (++column == packets) column = 0, ++row;
  }
}

// A fold of planes, a word at a time.
template <class Rule, Fold kind, class Arguments>
GCAC_INLINE void fold_packets_of(const Arguments a, Share share) {
  u64 total = 0;
  for_packets(
      Rule::grid(a), a.job, share, [&](i64 row, i32 column) __attribute__((always_inline)) {
        total = fold_join<kind>(total, fold_packet<Rule, kind>(a, row, column));
      });
  fold_into<kind>(a.job.results, total);
}

}  // namespace gcac::prelude
