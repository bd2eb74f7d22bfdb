#pragma once

// The paper's three costs. The constant `dimensions` is defined before this text.

#include "runtime/prelude/transcendental.hpp"

#ifdef __CUDACC__
#define GCAC_UNROLL_TERMS _Pragma("unroll 8")
#define GCAC_TABLE __constant__ const
#else
#define GCAC_UNROLL_TERMS
#define GCAC_TABLE constexpr
#endif

namespace gcac::soma {

using prelude::f32;

template <class Argument>
GCAC_INLINE f32 dejong(const Argument& x) {
  f32 sum = 0;
  GCAC_UNROLL_TERMS
  for (int i = 0; i < dimensions; ++i) sum = prelude::fused(x[i], x[i], sum);
  return sum;
}

template <class Argument>
GCAC_INLINE f32 schwefel(const Argument& x) {
  f32 sum = 0;
  GCAC_UNROLL_TERMS
  for (int i = 0; i < dimensions; ++i)
    sum = prelude::fused(-x[i], prelude::sine(prelude::square_root(prelude::absolute(x[i]))), sum);
  return sum;
}

// 1 / sqrt(i + 1), each by Newton's method from the one before.
struct InverseRoots {
  GCAC_INLINE constexpr InverseRoots() {
    double root = 1;
    for (int i = 0; i < dimensions; ++i) {
      for (int round = 0; round < 5; ++round) root = (root + (i + 1) / root) / 2;
      of[i] = f32(1 / root);
    }
  }
  alignas(16) f32 of[dimensions] = {};
};
GCAC_TABLE InverseRoots inverse_roots;

template <class Argument>
GCAC_INLINE f32 griewank(const Argument& x) {
  f32 sum = 0, product = 1;
  GCAC_UNROLL_TERMS
  for (int i = 0; i < dimensions; ++i) {
    sum = prelude::fused(x[i], x[i], sum);
    product *= prelude::cosine(x[i] * inverse_roots.of[i]);
  }
  return sum / 4000 + (1 - product);
}

}  // namespace gcac::soma
