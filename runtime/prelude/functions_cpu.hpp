#pragma once

// The transcendental functions of a CPU's vectors. They are long, so the compiler decides where to inline.

#include "runtime/prelude/draws_cpu.hpp"
#include "runtime/prelude/transcendental.hpp"

namespace gcac::prelude {

template <class V>
using Elementary = elementary::Functions<Lane<V>, V, Unsigned<V>>;

template <Simd V>
static inline V exponential(V x) {
  return Elementary<V>::exp(x);
}
template <Simd V>
static inline V logarithm(V x) {
  return Elementary<V>::log(x);
}
template <Simd V>
static inline V logarithm2(V x) {
  return Elementary<V>::log2(x);
}
template <Simd V>
static inline V power(V x, V y) {
  return Elementary<V>::pow(x, y);
}
template <Simd V>
static inline V sine(V x) {
  return Elementary<V>::sin(x);
}
template <Simd V>
static inline V cosine(V x) {
  return Elementary<V>::cos(x);
}
template <Simd V>
static inline V tangent(V x) {
  return Elementary<V>::tan(x);
}
template <Simd V>
static inline V hyperbolic_tangent(V x) {
  return Elementary<V>::tanh(x);
}
template <Simd V>
static inline V arc_tangent2(V y, V x) {
  return Elementary<V>::atan2(y, x);
}

template <int lanes>
static inline Vector<f32, lanes> words_to_normal(Halves<lanes> words) {
  using V = Vector<f32, lanes>;
  return Elementary<V>::normal(convert<V>(words.low), words.high, convert<V>(Signed<V>(words.high << 2)));
}

}  // namespace gcac::prelude
