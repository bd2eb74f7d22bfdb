#pragma once

// A CPU's vector of 32-bit lanes, and random digits for all its lanes at once.

#include "runtime/prelude/fields.hpp"

namespace gcac::prelude {

// A strip's outer lanes are halo, so four would waste half. Narrower machines use two registers for eight.
#ifdef __AVX512F__
constexpr int own_lanes = most_cpu_lanes;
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

GCAC_INLINE Word lane_numbers() {
  Word numbers;
  for (int lane = 0; lane < own_lanes; ++lane) numbers[lane] = lane;
  return numbers;
}

// Lanes 4 * n to 4 * n + 3.
GCAC_INLINE Run run_in(const Word& word, int n) {
  Run run;
  __builtin_memcpy(&run, reinterpret_cast<const char*>(&word) + n * sizeof run, sizeof run);
  return run;
}

GCAC_INLINE bool any_bit(const Word& word) {
  Run all = {};
  for (int n = 0; n < own_lanes / 4; ++n) all |= run_in(word, n);
  const auto halves = reinterpret<u64 __attribute__((vector_size(16)))>(all);
  return (halves[0] | halves[1]) != 0;
}

#ifdef __AVX2__
using Pairs = u64 __attribute__((vector_size(sizeof(Word))));

// Of the low half of each pair. GCC multiplies all 64 bits for any way of writing this in C++.
GCAC_INLINE Pairs wide_product(const Pairs& pairs, u64 factor) {
  Pairs product;
  asm("vpmuludq %2, %1, %0" : "=v"(product) : "v"(pairs), "v"(Pairs() + factor));
  return product;
}

constexpr int low_halves(int lane) { return lane / 2 * 2 + lane % 2 * own_lanes; }

// Word k of digits_of_run for each lane. The even lanes and the odd ones go through Philox apart, each with a
// lane to spare for the high half of a product, and meet only at the end.
template <class Key>
GCAC_INLINE void digits_of_lanes(const Key& stream, const Word& runs, u32 y, u32 z, const Word& digits,
                                 Word* words) {
  Pairs blocks[2][4];
  GCAC_UNROLL
  for (int odd = 0; odd < 2; ++odd) {
    blocks[odd][0] = Pairs(runs) >> 32 * odd;
    blocks[odd][1] = Pairs(Word() + y);
    blocks[odd][2] = Pairs(Word() + z);
    blocks[odd][3] = Pairs(digits) >> 32 * odd;
  }
  GCAC_UNROLL
  for (int round = 0; round < 10; ++round) {
    GCAC_UNROLL
    for (Pairs* block : blocks) {
      const Pairs first = wide_product(block[0], first_factor);
      const Pairs second = wide_product(block[2], second_factor);
      block[0] = Pairs(Word(second >> 32) ^ Word(block[1]) ^ round_key(stream, round, 0));
      block[1] = second;
      block[2] = Pairs(Word(first >> 32) ^ Word(block[3]) ^ round_key(stream, round, 1));
      block[3] = first;
    }
  }
  GCAC_UNROLL
  for (int k = 0; k < 4; ++k) words[k] = shuffled<low_halves>(Word(blocks[0][k]), Word(blocks[1][k]));
}
#else
// In this form the compiler makes the calls side by side, with NEON's widening products.
template <class Key>
GCAC_INLINE void digits_of_lanes(const Key& stream, const Word& runs, u32 y, u32 z, const Word& digits,
                                 Word* words) {
  u32 lanes[4][own_lanes];
  __builtin_memcpy(lanes[0], &runs, sizeof runs);
  __builtin_memcpy(lanes[3], &digits, sizeof digits);
#ifdef __clang__
#pragma clang loop vectorize_width(4)
#else
  GCAC_ROLLED
#endif
  for (int lane = 0; lane < own_lanes; ++lane) {
    const Block block = digits_of_run(stream, lanes[0][lane], y, z, lanes[3][lane]);
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k) lanes[k][lane] = block.word[k];
  }
  for (int k = 0; k < 4; ++k) words[k] = word_of(lanes[k]);
}
#endif

}  // namespace gcac::prelude
