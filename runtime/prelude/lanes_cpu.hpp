#pragma once

// What strips.hpp needs of a CPU. The lanes are those of a vector, and a thread runs them all.

#include "runtime/prelude/fields.hpp"

namespace gcac::prelude {

// The outer lanes are halo, so four would waste half. Narrower machines use two registers for eight.
#ifdef __AVX512F__
constexpr int own_lanes = 16;
#else
constexpr int own_lanes = 8;
#endif
using Word = u32 __attribute__((vector_size(4 * own_lanes)));
using Run = u32 __attribute__((vector_size(16)));

template <int... n>
struct Indices {};
template <int count, int... n>
struct Counting : Counting<count - 1, count - 1, n...> {};
template <int... n>
struct Counting<0, n...> : Indices<n...> {};

template <int (*source)(int), int... lane>
GCAC_INLINE Word shuffled(const Word& a, const Word& b, Indices<lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, source(lane)...);
}

// Lane l of the result is lane source(l) of a and b together.
template <int (*source)(int)>
GCAC_INLINE Word shuffled(const Word& a, const Word& b) {
  return shuffled<source>(a, b, Counting<own_lanes>());
}

constexpr int west_of(int lane) { return (lane + own_lanes - 1) % own_lanes; }
constexpr int east_of(int lane) { return (lane + 1) % own_lanes; }
template <int half>
constexpr int by_words(int lane) {
  return lane / 4 * 4 + 2 * half + lane / 2 % 2 + lane % 2 * own_lanes;
}
template <int half>
constexpr int by_pairs(int lane) {
  return lane / 4 * 4 + 2 * half + lane % 2 + lane / 2 % 2 * own_lanes;
}

// Transposes each 4 x 4 block that lies across the four vectors.
GCAC_INLINE void transpose(const Word* in, Word* out) {
  const Word a = shuffled<by_words<0>>(in[0], in[1]), b = shuffled<by_words<1>>(in[0], in[1]);
  const Word c = shuffled<by_words<0>>(in[2], in[3]), d = shuffled<by_words<1>>(in[2], in[3]);
  out[0] = shuffled<by_pairs<0>>(a, c);
  out[1] = shuffled<by_pairs<1>>(a, c);
  out[2] = shuffled<by_pairs<0>>(b, d);
  out[3] = shuffled<by_pairs<1>>(b, d);
}

GCAC_INLINE Word word_of(const u32* lanes) {
  Word word;
  __builtin_memcpy(&word, lanes, sizeof word);
  return word;
}

GCAC_INLINE bool any_bit(const Word& word) {
  u32 all = 0;
  for (int lane = 0; lane < own_lanes; ++lane) all |= word[lane];
  return all != 0;
}

// The 32 bits from bit `count` of the two words together.
template <int count>
GCAC_INLINE Word funnel(const Word& low, const Word& high) {
  return low >> count | high << (32 - count);
}

struct Lanes {
  i64 strip;
  i32 first_column;  // Not yet wrapped.
  i32 first_owned, last_owned;

  GCAC_INLINE bool stores(int lane) const { return lane >= first_owned && lane < last_owned; }
  GCAC_INLINE bool in_any(bool condition) const { return condition; }
  GCAC_INLINE Word from_west(const Word& value) const { return shuffled<west_of>(value, value); }
  GCAC_INLINE Word from_east(const Word& value) const { return shuffled<east_of>(value, value); }
};

// `run(lane)` is a lane's four words.
template <class GetRun>
GCAC_INLINE void gather_runs(Word* words, GetRun run) {
  const auto pair = [&](int lane) __attribute__((always_inline)) {
    return __builtin_shufflevector(reinterpret<Run>(run(lane)), reinterpret<Run>(run(lane + 4)), 0, 1, 2, 3,
                                   4, 5, 6, 7);
  };
  Word runs[4];
  GCAC_UNROLL
  for (int k = 0; k < 4; ++k) {
#ifdef __AVX512F__
    runs[k] =
        __builtin_shufflevector(pair(k), pair(k + 8), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#else
    runs[k] = pair(k);
#endif
  }
  transpose(runs, words);
}

template <class Use>
GCAC_INLINE void scatter_runs(const Word* words, Use use) {
  Word runs[4];
  transpose(words, runs);
  GCAC_UNROLL
  for (int lane = 0; lane < own_lanes; ++lane) {
    Quad<u32> run;
    __builtin_memcpy(&run, reinterpret_cast<const char*>(&runs[lane % 4]) + lane / 4 * sizeof run,
                     sizeof run);
    use(lane, run);
  }
}

GCAC_INLINE u32 kept(u32 value) { return value; }

// A strip goes down the rows, which is too long a stride for the processor to guess.
GCAC_INLINE void prefetch(const void* address) {
  for (int line = 0; line <= own_lanes / 4; ++line)
    __builtin_prefetch(static_cast<const char*>(address) + 64 * line);
}

template <class Visit>
GCAC_INLINE void for_own_lanes(const Job& job, Share share, Visit visit) {
  const i32 useful = own_lanes - 2 * job.halo;
  const i64 across = (job.columns + useful - 1) / useful, tasks = across * job.strips;
  for (i64 task = share.begin(tasks); task < share.end(tasks); ++task) {
    const i32 first = i32(task % across) * useful;
    visit(Lanes{task / across, first - job.halo, job.halo, job.halo + minimum(useful, job.columns - first)},
          -1);
  }
}

}  // namespace gcac::prelude
