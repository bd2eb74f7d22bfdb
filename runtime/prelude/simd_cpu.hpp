#pragma once

// The operations of scalar.hpp on a CPU's vectors, whose lanes are adjacent cells. No vector is wider than a
// register, since GCC would take it apart into single values. A mask has all bits set where it holds.

#include "runtime/prelude/scalar.hpp"

namespace gcac::prelude {

#if defined(__AVX512BW__) && defined(__AVX512VL__) && defined(__AVX512DQ__)
constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
constexpr int vector_bytes = 32;
#else
constexpr int vector_bytes = 16;
#endif

template <class T, int lanes>
struct VectorOf {
  typedef T Aligned __attribute__((vector_size(sizeof(T) * lanes)));  // NOLINT: `using` loses the attribute
  typedef T Unaligned __attribute__((vector_size(sizeof(T) * lanes), aligned(1)));  // NOLINT
};
template <class T, int lanes>
using Vector = typename VectorOf<T, lanes>::Aligned;

template <class V>
concept Simd = requires(V vector) {
  vector[0], vector + vector;
};
template <Simd V>
auto first_lane(V vector) {
  return vector[0];
}
template <class V>
using Lane = decltype(first_lane(V()));
// Constrained, since Clang forms an overload's result type before it checks the overload's own constraints.
template <Simd V>
constexpr int lanes_of = sizeof(V) / sizeof(Lane<V>);
// As many lanes of another type.
template <class T, class V>
using Like = Vector<T, lanes_of<V>>;

// The given lanes of a and b together.
template <int... lane, class V>
GCAC_INLINE auto shuffle(const V& a, const V& b) {
#if __has_builtin(__builtin_shufflevector)
  return __builtin_shufflevector(a, b, lane...);
#else
  // GCC 11 shuffles only within one length.
  constexpr int lanes = lanes_of<V>;
  if constexpr (sizeof...(lane) == lanes)
    return __builtin_shuffle(a, b, decltype(a < b){lane...});
  else
    return Vector<Lane<V>, sizeof...(lane)>{(lane < lanes ? a : b)[lane % lanes]...};
#endif
}

template <int bytes>
struct Integers;
template <>
struct Integers<1> {
  using Signed = i8;
  using Unsigned = u8;
};
template <>
struct Integers<2> {
  using Signed = i16;
  using Unsigned = u16;
};
template <>
struct Integers<4> {
  using Signed = i32;
  using Unsigned = u32;
};
template <>
struct Integers<8> {
  using Signed = i64;
  using Unsigned = u64;
};
template <class V>
using Signed = Like<typename Integers<sizeof(Lane<V>)>::Signed, V>;
template <class V>
using Unsigned = Like<typename Integers<sizeof(Lane<V>)>::Unsigned, V>;

template <class V, class T>
GCAC_INLINE V splat(T value) {
  if constexpr (Simd<T>)
    return value;
  else
    return Lane<V>(value) - V();
}

template <int... n>
struct Indices {};
template <int count, int... n>
struct Counting : Counting<count - 1, count - 1, n...> {};
template <int... n>
struct Counting<0, n...> : Indices<n...> {};

template <class V, int... lane>
GCAC_INLINE V counting(Indices<lane...> /*lanes*/) {
  return V{Lane<V>(lane)...};
}
// 0, 1, 2 and so on.
template <class V>
GCAC_INLINE V counting() {
  return counting<V>(Counting<lanes_of<V>>());
}

template <int lanes, class T>
GCAC_INLINE Vector<T, lanes> load(const T* first) {
  return *reinterpret_cast<const typename VectorOf<T, lanes>::Unaligned*>(first);
}

template <class V>
GCAC_INLINE void store(Lane<V>* first, V vector) {
  *reinterpret_cast<typename VectorOf<Lane<V>, lanes_of<V>>::Unaligned*>(first) = vector;
}

// For what has no instruction: value(lane) of each lane in turn.
template <class V>
GCAC_INLINE V by_lanes(auto value) {
  Lane<V> lanes[lanes_of<V>];
  GCAC_ROLLED
  for (int lane = 0; lane < lanes_of<V>; ++lane) lanes[lane] = Lane<V>(value(lane));
  return load<lanes_of<V>>(lanes);
}

template <class V, int... lane>
GCAC_INLINE V gathered(auto value, Indices<lane...> /*lanes*/) {
  return V{Lane<V>(value(lane))...};
}
// The same for a load. A vector that is put together in memory waits for its stores, which outlasts a few
// loads.
template <class V>
GCAC_INLINE V gathered(auto value) {
  if constexpr (lanes_of<V> <= 8)
    return gathered<V>(value, Counting<lanes_of<V>>());
  else
    return by_lanes<V>(value);
}

template <class Mask>
GCAC_INLINE void for_lanes(Mask mask, auto effect) {
  GCAC_ROLLED
  for (int lane = 0; lane < lanes_of<Mask>; ++lane)
    if (mask[lane]) effect(lane);
}

// Each lane as C++ converts it. GCC changes the size of integers a step at a time, and in halves.
template <class To, Simd From>
GCAC_INLINE To convert(From value) {
  using A = Lane<From>;
  using B = Lane<To>;
  constexpr bool are_integers = A(0.5) == 0 && B(0.5) == 0;
  constexpr int from = sizeof(A), to = sizeof(B);
  [[maybe_unused]] To result;
#if defined(__AVX2__) && !defined(__clang__)
#define GCAC_RESIZE(condition, instruction)                 \
  if constexpr (are_integers && (condition)) {              \
    asm(instruction " %1, %0" : "=v"(result) : "v"(value)); \
    return result;                                          \
  }
#define GCAC_RESIZES(narrow, wide, widening, narrowing)                                                    \
  GCAC_RESIZE(from == narrow && to == wide && sizeof(From) >= 8 && sizeof(To) >= 32 && A(-1) < 0,          \
              "vpmovsx" widening)                                                                          \
  GCAC_RESIZE(from == narrow && to == wide && sizeof(From) >= 8 && sizeof(To) >= 32 && A(-1) > 0,          \
              "vpmovzx" widening)                                                                          \
  GCAC_RESIZE(from == wide && to == narrow && sizeof(To) >= 8 && sizeof(From) >= 32 && vector_bytes == 64, \
              "vpmov" narrowing)
  GCAC_RESIZES(1, 2, "bw", "wb")
  GCAC_RESIZES(1, 4, "bd", "db")
  GCAC_RESIZES(1, 8, "bq", "qb")
  GCAC_RESIZES(2, 4, "wd", "dw")
  GCAC_RESIZES(2, 8, "wq", "qw")
  GCAC_RESIZES(4, 8, "dq", "qd")
#undef GCAC_RESIZES
#undef GCAC_RESIZE
  if constexpr (are_integers && from == 8 && to == 4 && sizeof(From) == 32) {
    const auto halves = Vector<B, 8>(value);
    return shuffle<0, 2, 4, 6>(halves, halves);
  }
  if constexpr (!are_integers && from == 4 && sizeof(To) >= 32 && B(0.5) != 0 && to == 8 && A(-1) < 0) {
    if constexpr (A(0.5) == 0)
      asm("vcvtdq2pd %1, %0" : "=v"(result) : "v"(value));
    else
      asm("vcvtps2pd %1, %0" : "=v"(result) : "v"(value));
    return result;
  }
#endif
  // Clang compares bytes into plain chars, which are unsigned on Arm.
  if constexpr (__is_same(A, char))
    return convert<To>(Signed<From>(value));
  else if constexpr (are_integers && to > 2 * from && A(-1) < 0)
    return convert<To>(convert<Like<typename Integers<2 * from>::Signed, From>>(value));
  else if constexpr (are_integers && (to > 2 * from || 2 * to < from))
    return convert<To>(
        convert<Like<typename Integers<(to > from ? 2 * from : from / 2)>::Unsigned, From>>(value));
  else
    return __builtin_convertvector(value, To);
}

// Each lane is the one of two vectors together that its index names.
template <class V, class Index>
GCAC_INLINE V permuted(V first, V second, Index index) {
#ifdef __clang__
  V both[2] = {first, second};
  return by_lanes<V>([&](int lane) { return reinterpret_cast<const Lane<V>*>(both)[index[lane]]; });
#else
  return __builtin_shuffle(first, second, convert<Unsigned<V>>(index));
#endif
}

template <Simd Mask, class V>
GCAC_INLINE V blend(Mask mask, V yes, V no) {
  return convert<Signed<V>>(mask) ? yes : no;
}

template <Simd Mask>
GCAC_INLINE bool any_lane(Mask mask) {
  if constexpr (sizeof(Mask) <= 8) {
    return reinterpret<typename Integers<sizeof(Mask)>::Unsigned>(mask) != 0;
#ifdef __AVX2__
  } else if constexpr (sizeof(Mask) == 64) {
    u16 lanes = 0;
    asm("vptestmd %1, %1, %0" : "=k"(lanes) : "v"(mask));
    return lanes != 0;
  } else if constexpr (sizeof(Mask) == 32) {
    return __builtin_ia32_ptestz256(Vector<i64, 4>(mask), Vector<i64, 4>(mask)) == 0;
#endif
  } else {
    const auto halves = Vector<u64, 2>(mask);
    return (halves[0] | halves[1]) != 0;
  }
}

template <Simd V>
GCAC_INLINE V negated(V a) {
  return V(-Unsigned<V>(a));
}

template <Simd V>
GCAC_INLINE V wrap_signed(V a, int bits) {
  const int spare = 8 * sizeof(Lane<V>) - bits;
  return V(Unsigned<V>(a) << spare) >> spare;
}

template <Simd V>
GCAC_INLINE V absolute(V a) {
  if constexpr (Lane<V>(0.5) == 0)
    return a < 0 ? negated(a) : a;
  else
    return V(Unsigned<V>(a) & ~Unsigned<V>(splat<V>(-0.0)));
}

// C++ has these for single values only. As instructions they also hide a product from the fault that
// `sealed` is for.
#if defined(__AVX2__) && defined(__FMA__)
#define GCAC_ON_REALS(instruction, operands, constraints, ...) \
  if constexpr (sizeof(Lane<V>) == 4)                          \
    asm(instruction "ps " operands:constraints : __VA_ARGS__); \
  else                                                         \
    asm(instruction "pd " operands:constraints : __VA_ARGS__)
template <class V>
constexpr bool has_instructions = sizeof(V) >= 16;
#else
#define GCAC_ON_REALS(...)
template <class V>
constexpr bool has_instructions = false;
#endif

template <Simd V>
GCAC_INLINE V sealed(V a) {
#if defined(__GNUC__) && !defined(__clang__)
  if constexpr (!has_instructions<V>) return V(Signed<V>(a) ^ opaque_zero[0]);
#endif
  return a;
}

template <class A, class B, class C>
requires Simd<A> || Simd<B> || Simd<C> GCAC_INLINE auto fused(A first, B second, C third) {
  using V = decltype(first * second + third);
  V a = splat<V>(first);
  const V b = splat<V>(second), c = splat<V>(third);
  if constexpr (has_instructions<V>) {
    GCAC_ON_REALS("vfmadd213", "%2, %1, %0", "+v"(a), "v"(b), "v"(c));
  } else {
    for (int lane = 0; lane < lanes_of<V>; ++lane) a[lane] = fused(a[lane], b[lane], c[lane]);
  }
  return a;
}

template <Simd V>
GCAC_INLINE V square_root(V a) {
  if constexpr (has_instructions<V>) {
    GCAC_ON_REALS("vsqrt", "%1, %0", "=v"(a), "v"(a));
  } else {
    for (int lane = 0; lane < lanes_of<V>; ++lane) a[lane] = square_root(a[lane]);
  }
  return a;
}

template <Simd V>
GCAC_INLINE V moderate_square_root(V a) {
  return square_root(a);
}

// The direction is 0 for the nearest, 1 for down and 2 for up.
template <int direction, class V>
GCAC_INLINE V rounded(V a) {
  if constexpr (!has_instructions<V>) {
    for (int lane = 0; lane < lanes_of<V>; ++lane)
      a[lane] = direction == 0   ? round_even(a[lane])
                : direction == 1 ? round_down(a[lane])
                                 : round_up(a[lane]);
  } else if constexpr (vector_bytes == 64) {
    GCAC_ON_REALS("vrndscale", "%2, %1, %0", "=v"(a), "v"(a), "i"(8 + direction));
  } else {
    GCAC_ON_REALS("vround", "%2, %1, %0", "=x"(a), "x"(a), "i"(8 + direction));
  }
  return a;
}
#undef GCAC_ON_REALS

GCAC_INLINE auto round_even(Simd auto a) { return rounded<0>(a); }
GCAC_INLINE auto round_down(Simd auto a) { return rounded<1>(a); }
GCAC_INLINE auto round_up(Simd auto a) { return rounded<2>(a); }

// Only AVX-512 and NEON convert between i64 and f64. An integer below 2^51 is the low bits of its sum with
// this, though.
constexpr f64 integer_bias = 0x1.8p52;

template <Simd V>
GCAC_INLINE Like<f64, V> small_to_real(V a) {
  using Reals = Like<f64, V>;
  return Reals(a + V(splat<Reals>(integer_bias))) - integer_bias;
}

// Of a whole number.
template <Simd V>
GCAC_INLINE Like<i64, V> small_to_integer(V a) {
  return Like<i64, V>(a + integer_bias) - Like<i64, V>(splat<V>(integer_bias));
}

template <Simd V>
GCAC_INLINE Like<i64, V> to_integer(V value) {
  using Reals = Like<f64, V>;
  using Integers = Like<i64, V>;
  const Reals a = convert<Reals>(value);
  if constexpr (vector_bytes == 32)
    if (!any_lane(~(absolute(a) < 0x1p51))) return small_to_integer(a < 0 ? round_up(a) : round_down(a));
  const Integers inside = convert<Integers>(absolute(a) < 0x1p63 ? a : Reals());
  constexpr i64 largest = 0x7FFFFFFFFFFFFFFF;
  return a >= 0x1p63 ? splat<Integers>(largest) : a <= -0x1p63 ? splat<Integers>(-largest - 1) : inside;
}

template <Simd V>
GCAC_INLINE V count_ones(V value) {
  using Bits = Unsigned<V>;
  const auto repeated = [](u8 byte) { return splat<Bits>(0x0101010101010101 * u64(byte)); };
  Bits sums = Bits(value) - (Bits(value) >> 1 & repeated(0x55));
  sums = (sums & repeated(0x33)) + (sums >> 2 & repeated(0x33));
  sums = (sums + (sums >> 4)) & repeated(0x0F);
  GCAC_UNROLL
  for (int bits = 8; bits < 8 * int(sizeof(Lane<V>)); bits *= 2) sums += sums >> bits;
  return V(sums & 0x7F);
}

// By a positive number that all lanes share.
template <Simd V>
GCAC_INLINE V floor_divide(V a, Lane<V> divisor) {
  const V sign = V(a < 0);
  return V(Unsigned<V>(a ^ sign) / Lane<Unsigned<V>>(divisor)) ^ sign;
}

template <Simd V>
GCAC_INLINE V modulo(V a, Lane<V> divisor) {
  using Bits = Unsigned<V>;
  return V(Bits(a) - Bits(floor_divide(a, divisor)) * Lane<Bits>(divisor));
}

// Of i64 lanes, by any numbers. A quotient of doubles has the right floor unless an operand is huge.
template <Simd V>
static V floor_divide(V a, V b) {
  using Reals = Like<f64, V>;
  if (any_lane(Unsigned<V>(absolute(a) | absolute(b)) >> 51 != 0))
    return by_lanes<V>([&](int lane) { return floor_divide<i64>(a[lane], b[lane]); });
  return small_to_integer(b == 0 ? Reals() : round_down(small_to_real(a) / small_to_real(b)));
}

template <Simd V>
GCAC_INLINE V modulo(V a, V b) {
  using Bits = Unsigned<V>;
  return b == 0 ? V() : V(Bits(a) - Bits(floor_divide(a, b)) * Bits(b));
}

// Whether a loop from `first` to `last` has this trip, counted from 0.
template <Simd V>
GCAC_INLINE auto has_trip(V first, V last, u64 trip) {
  using Bits = Unsigned<V>;
  return (first <= last) & (Bits(last) - Bits(first) >= Lane<Bits>(trip)) &
         splat<Signed<V>>(-(Lane<Bits>(trip) == trip));
}

template <Simd Mask, Simd V>
GCAC_INLINE V counter_of(Mask active, V first, u64 trip, i64 otherwise) {
  return blend(active, V(Unsigned<V>(first) + Lane<Unsigned<V>>(trip)), splat<V>(otherwise));
}

}  // namespace gcac::prelude
