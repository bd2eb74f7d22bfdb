#pragma once

// What strips.hpp needs of a CPU. The lanes are those of a vector, and a thread runs them all.

#include "runtime/prelude/vectors_cpu.hpp"

namespace gcac::prelude {

constexpr int west_of(int lane) { return (lane + own_lanes - 1) % own_lanes; }
constexpr int east_of(int lane) { return (lane + 1) % own_lanes; }

// The 32 bits from bit `count` of the two words together.
template <int count>
GCAC_INLINE Word funnel(const Word& low, const Word& high) {
  return low >> count | high << (32 - count);
}

GCAC_INLINE i32 warp_in_block() { return 0; }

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
  for (int lane = 0; lane < own_lanes; ++lane)
    use(lane, reinterpret<Quad<u32>>(run_in(runs[lane % 4], lane / 4)));
}

// One random digit for each cell of the lanes' runs.
template <class Key>
GCAC_INLINE void draw_runs(Word* words, const Key& stream, const i32* columns, i32 y, i32 z, int digit) {
  digits_of_lanes(stream, word_of(reinterpret_cast<const u32*>(columns)), y, z, Word() + digit, words);
}

// Each of 32 binary digits as a word of zeros or ones.
struct DigitMasks {
  u32 digits = 0;

  GCAC_INLINE u32 at(i32 digit) const { return i32(digits << (digit & 31)) >> 31; }
};

GCAC_INLINE u32 kept(u32 value) { return value; }

// A strip goes down the rows, which is too long a stride for the processor to guess.
GCAC_INLINE void prefetch(const void* address) {
  for (int line = 0; line <= own_lanes / 4; ++line)
    __builtin_prefetch(static_cast<const char*>(address) + 64 * line);
}

template <int Warps, class Visit>
GCAC_INLINE void for_own_lanes(const Job& job, Share share, Visit visit) {
  // A ring that was planned for the widest vector may not fit this one.
  const i32 halo =
      job.columns == most_cpu_lanes && own_lanes < most_cpu_lanes ? maximum(job.halo, 1) : job.halo;
  const i32 useful = own_lanes - 2 * halo;
  const i64 across = (job.columns + useful - 1) / useful, tasks = across * job.strips;
  for (i64 task = share.begin(tasks); task < share.end(tasks); ++task) {
    const i32 first = i32(task % across) * useful;
    visit(Lanes{task / across, first - halo, halo, halo + minimum(useful, job.columns - first)}, -1);
  }
}

}  // namespace gcac::prelude
