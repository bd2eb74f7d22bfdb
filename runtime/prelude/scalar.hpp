#pragma once

// The language's operations on single values. This text is compiled into gcac and into every generated
// kernel, for both targets, so it includes no system header.

#ifdef __CUDACC__
#define GCAC_INLINE __device__ __forceinline__
#define GCAC_OUT_OF_LINE inline __device__ __noinline__
#define GCAC_UNROLL _Pragma("unroll")
#define GCAC_ROLLED _Pragma("unroll 1")
#else
#define GCAC_INLINE inline __attribute__((always_inline))
#define GCAC_OUT_OF_LINE inline __attribute__((noinline))
#define GCAC_UNROLL _Pragma("GCC unroll 64")
#define GCAC_ROLLED _Pragma("GCC unroll 1")
#endif

namespace gcac::prelude {

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

#ifdef __CUDACC__
template <class To, class From>
GCAC_INLINE To reinterpret(From value) {
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}
GCAC_INLINE i32 count_ones(u64 value) { return __popcll(value); }
GCAC_INLINE i32 leading_zeros(u64 value) { return __clzll(value); }
GCAC_INLINE u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }
#define GCAC_MATH(name) ::name
#else
template <class To, class From>
GCAC_INLINE To reinterpret(From value) {
  return __builtin_bit_cast(To, value);
}
GCAC_INLINE i32 count_ones(u64 value) { return __builtin_popcountll(value); }
GCAC_INLINE i32 leading_zeros(u64 value) { return value ? __builtin_clzll(value) : 64; }
GCAC_INLINE u64 multiply_high(u64 a, u64 b) { return u64(static_cast<unsigned __int128>(a) * b >> 64); }
#define GCAC_MATH(name) __builtin_##name
#endif

// Integers wrap, which signed C++ arithmetic does not promise.
GCAC_INLINE i64 wrapping_add(i64 a, i64 b) { return i64(u64(a) + u64(b)); }
GCAC_INLINE i64 wrapping_subtract(i64 a, i64 b) { return i64(u64(a) - u64(b)); }
GCAC_INLINE i64 wrapping_multiply(i64 a, i64 b) { return i64(u64(a) * u64(b)); }
GCAC_INLINE i64 wrapping_negate(i64 a) { return i64(0 - u64(a)); }
GCAC_INLINE i64 wrapping_abs(i64 a) { return a < 0 ? wrapping_negate(a) : a; }
GCAC_INLINE i64 shift_left(i64 a, i64 count) { return i64(u64(a) << (count & 63)); }
GCAC_INLINE i64 shift_right(i64 a, i64 count) { return a >> (count & 63); }
GCAC_INLINE i64 wrap_unsigned(i64 a, int bits) { return i64(u64(a) << (64 - bits) >> (64 - bits)); }
GCAC_INLINE i64 wrap_signed(i64 a, int bits) { return i64(u64(a) << (64 - bits)) >> (64 - bits); }
// -1 for a number below 1.
GCAC_INLINE i32 integer_log2(i64 a) { return a > 0 ? 63 - leading_zeros(a) : -1; }

template <class Int>
GCAC_INLINE Int floor_divide(Int a, Int b) {
  if (b == 0) return 0;
  if (b == -1) return Int(wrapping_negate(a));
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

template <class Int>
GCAC_INLINE Int modulo(Int a, Int b) {
  if (b == 0 || b == -1) return 0;
  const Int rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// GCC 12 and 13 vectorise a load whose index is a converted bool by using the comparison's mask as the index.
// They cannot see into a weak array, so the index stays a number.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
extern const i32 opaque_zero[1] __attribute__((weak, visibility("hidden"))) = {0};
GCAC_INLINE auto gathered(auto index) { return index ^ opaque_zero[0]; }
// They also turn -fma(a, b, c) into fma(-a, b, -c), which is 0 where -0 is right.
GCAC_INLINE f32 sealed(f32 value) { return reinterpret<f32>(reinterpret<i32>(value) ^ opaque_zero[0]); }
GCAC_INLINE f64 sealed(f64 value) { return reinterpret<f64>(reinterpret<i64>(value) ^ opaque_zero[0]); }
#else
GCAC_INLINE auto gathered(auto index) { return index; }
GCAC_INLINE auto sealed(auto value) { return value; }
#endif

// ptxas 13.0 fuses two integer minima or maxima into one VIMNMX3, and drops the sign of a negated operand. A
// copy by lop3 keeps them apart.
GCAC_INLINE i32 unfused(i32 value) {
#ifdef __CUDA_ARCH__
  asm("lop3.b32 %0, %0, 0, 0, 0xF0;" : "+r"(value));
#endif
  return value;
}

// With both values at hand this is one instruction. Under an `if` it becomes two moves.
template <class T>
GCAC_INLINE T blend(bool condition, T yes, T no) {
  return condition ? yes : no;
}

template <class T>
GCAC_INLINE T minimum(T a, T b) {
  return b < a ? b : a;
}

template <class T>
GCAC_INLINE T maximum(T a, T b) {
  return a < b ? b : a;
}

template <class Int>
GCAC_INLINE Int clamp_index(Int index, Int length) {
  return minimum<Int>(maximum<Int>(index, 0), length - 1);
}

template <class Int>
GCAC_OUT_OF_LINE Int wrap_far_index(Int index, Int length) {
  return modulo(index, length);
}

// Division is slow, and nearly every link is less than one period away.
template <class Int>
GCAC_INLINE Int wrap_index(Int index, Int length) {
  if (index < -length || index - length >= length) return wrap_far_index(index, length);
  return index < 0 ? index + length : index >= length ? index - length : index;
}

template <class Int>
GCAC_INLINE Int mirror_index(Int index, Int length) {
  Int folded = index < 0 ? ~index : index;
  if (folded - length >= length) folded = Int(wrap_far_index<i64>(folded, 2 * i64(length)));
  return folded < length ? folded : length - 1 - (folded - length);
}

// Toward zero; saturates, and takes NaN to 0.
GCAC_INLINE i64 to_integer(f64 a) {
  constexpr i64 largest = 0x7FFFFFFFFFFFFFFF;
  return a >= 0x1p63 ? largest : a <= -0x1p63 ? -largest - 1 : a == a ? i64(a) : 0;  // NOLINT: NaN test
}

// These are exact in IEEE 754, so each target's own instruction gives the same bits.
GCAC_INLINE f32 absolute(f32 a) { return GCAC_MATH(fabsf)(a); }
GCAC_INLINE f64 absolute(f64 a) { return GCAC_MATH(fabs)(a); }
GCAC_INLINE f32 square_root(f32 a) { return GCAC_MATH(sqrtf)(a); }
GCAC_INLINE f64 square_root(f64 a) { return GCAC_MATH(sqrt)(a); }
GCAC_INLINE f32 fused(f32 a, f32 b, f32 c) { return GCAC_MATH(fmaf)(a, b, c); }
GCAC_INLINE f64 fused(f64 a, f64 b, f64 c) { return GCAC_MATH(fma)(a, b, c); }
GCAC_INLINE f32 round_down(f32 a) { return GCAC_MATH(floorf)(a); }
GCAC_INLINE f64 round_down(f64 a) { return GCAC_MATH(floor)(a); }
GCAC_INLINE f32 round_up(f32 a) { return GCAC_MATH(ceilf)(a); }
GCAC_INLINE f64 round_up(f64 a) { return GCAC_MATH(ceil)(a); }
GCAC_INLINE f32 round_even(f32 a) { return GCAC_MATH(rintf)(a); }
GCAC_INLINE f64 round_even(f64 a) { return GCAC_MATH(rint)(a); }

// Correctly rounded from 2^-60 to 2^60. It is the usual path of a GPU's own root, without the branch to the
// other.
GCAC_INLINE f32 moderate_square_root(f32 a) {
#ifdef __CUDA_ARCH__
  f32 inverse = 0;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(a));
  const f32 root = a * inverse;
  return fused(fused(-root, root, a), 0.5f * inverse, root);
#else
  return square_root(a);
#endif
}

// A single value is a vector of one lane.
GCAC_INLINE bool any_lane(bool holds) { return holds; }

}  // namespace gcac::prelude
