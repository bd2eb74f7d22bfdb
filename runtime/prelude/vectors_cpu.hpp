#pragma once

// A CPU's vector of 32-bit lanes, and random digits for all its lanes at once.

#include "runtime/prelude/fields.hpp"
#include "runtime/prelude/simd_cpu.hpp"

namespace gcac::prelude {

// A strip's outer lanes are halo, so four would waste half. Narrower machines use two registers for eight.
constexpr int own_lanes = vector_bytes == 64 ? most_cpu_lanes : 8;
using Word = u32 __attribute__((vector_size(4 * own_lanes)));
using Packet = u32 __attribute__((vector_size(16)));

template <int (*source)(int), int... lane>
GCAC_INLINE Word shuffled(const Word& a, const Word& b, Indices<lane...> /*lanes*/) {
  return shuffle<source(lane)...>(a, b);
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

// Lanes 4 * n to 4 * n + 3.
GCAC_INLINE Packet packet_in(const auto& word, int n) {
  Packet packet;
  __builtin_memcpy(&packet, reinterpret_cast<const char*>(&word) + n * sizeof packet, sizeof packet);
  return packet;
}

// Each lane gets the word that has its cell.
template <class V, int... lane>
GCAC_INLINE V repeated(Packet packet, Indices<lane...> /*lanes*/) {
  return shuffle<lane % 4 ...>(packet, packet);
}

GCAC_INLINE bool any_bit(const Word& word) {
  Packet all = {};
  for (int n = 0; n < own_lanes / 4; ++n) all |= packet_in(word, n);
  const auto halves = reinterpret<u64 __attribute__((vector_size(16)))>(all);
  return (halves[0] | halves[1]) != 0;
}

#ifdef __AVX2__
// Of the low half of each pair. GCC multiplies all 64 bits for any way of writing this in C++.
template <class Pairs>
GCAC_INLINE Pairs wide_products(const Pairs& pairs, u64 factor) {
  Pairs product;
  asm("vpmuludq %2, %1, %0" : "=v"(product) : "v"(pairs), "v"(Pairs() + factor));
  return product;
}

template <class V, int... lane>
GCAC_INLINE V low_halves(const V& even, const V& odd, Indices<lane...> /*lanes*/) {
  return shuffle<lane / 2 * 2 + lane % 2 * lanes_of<V>...>(even, odd);
}

// Word k of digits_of_packet for each lane. Philox's 64-bit products need two lanes each, so a full vector's
// even and odd lanes are computed apart, and interleaved at the end.
template <class Key, class V>
GCAC_INLINE void digits_of_lanes(const Key& stream, const V& packets, auto y, auto z, const V& digits,
                                 V* words) {
  constexpr int parts = 2 * sizeof(V) > vector_bytes ? 2 : 1;
  using Pairs = Vector<u64, lanes_of<V> / parts>;
  using Words = Vector<u32, 2 * lanes_of<Pairs>>;
  const auto part = [](const V& all, int odd) {
    if constexpr (parts == 1)
      return convert<Pairs>(all);
    else
      return Pairs(all) >> 32 * odd;
  };
  Pairs blocks[parts][4];
  GCAC_UNROLL
  for (int odd = 0; odd < parts; ++odd) {
    blocks[odd][0] = part(packets, odd);
    blocks[odd][1] = part(splat<V>(y), odd);
    blocks[odd][2] = part(splat<V>(z), odd);
    blocks[odd][3] = part(digits, odd);
  }
  GCAC_UNROLL
  for (int round = 0; round < 10; ++round) {
    GCAC_UNROLL
    for (Pairs* block : blocks) {
      const Pairs first = wide_products(block[0], first_factor);
      const Pairs second = wide_products(block[2], second_factor);
      block[0] = Pairs(Words(second >> 32) ^ Words(block[1]) ^ round_key(stream, round, 0));
      block[1] = second;
      block[2] = Pairs(Words(first >> 32) ^ Words(block[3]) ^ round_key(stream, round, 1));
      block[3] = first;
    }
  }
  GCAC_UNROLL
  for (int k = 0; k < 4; ++k) {
    if constexpr (parts == 1)
      words[k] = convert<V>(blocks[0][k]);
    else
      words[k] = low_halves(V(blocks[0][k]), V(blocks[1][k]), Counting<lanes_of<V>>());
  }
}
#else
// In this form the compiler makes the calls side by side, with NEON's widening products.
template <class Key, class V>
GCAC_INLINE void digits_of_lanes(const Key& stream, const V& packets, auto y, auto z, const V& digits,
                                 V* words) {
  u32 lanes[4][lanes_of<V>];
  const V counters[4] = {packets, splat<V>(y), splat<V>(z), digits};
  __builtin_memcpy(lanes, counters, sizeof lanes);
#ifdef __clang__
#pragma clang loop vectorize_width(4)
#else
  GCAC_ROLLED
#endif
  for (int lane = 0; lane < lanes_of<V>; ++lane) {
    const Block block =
        digits_of_packet(stream, lanes[0][lane], lanes[1][lane], lanes[2][lane], lanes[3][lane]);
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k) lanes[k][lane] = block.word[k];
  }
  for (int k = 0; k < 4; ++k) words[k] = load<lanes_of<V>>(lanes[k]);
}
#endif

}  // namespace gcac::prelude
