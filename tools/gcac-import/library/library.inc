// What imported C++ has of the standard library. NVRTC has no headers, and a kernel compiles faster without
// them, so every target gets this text instead.
#ifdef __CUDACC__
#define GCAC_DEVICE __device__
#define GCAC_ANYWHERE __host__ __device__
#define GCAC_LIBM(name) ::name
#else
#define GCAC_DEVICE
#define GCAC_ANYWHERE
#define GCAC_LIBM(name) __builtin_##name
#endif

namespace gcac_imports {

// gcac-import puts these two around parts of a header. They guard against the faults that `unfused` and
// `gathered` in runtime/prelude/scalar.hpp guard against in a rule.

// Around one side of a comparison, so that no compiler can make a minimum or a maximum of it.
template <class T>
GCAC_ANYWHERE constexpr T compared(T value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) <= 4 && requires { value % 2, T(int(value)); })
    if (!__builtin_is_constant_evaluated()) {
      int copy = int(value);
      asm("lop3.b32 %0, %0, 0, 0, 0xF0;" : "+r"(copy));
      return T(copy);
    }
#endif
  return value;
}

#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
extern const int opaque_zero[1] __attribute__((weak, visibility("hidden"))) = {0};
#endif

// Around an array's index.
template <class T>
GCAC_ANYWHERE constexpr T gathered(T index) {
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
  if constexpr (requires { index ^ 0, T(long(index)); })
    if (!__builtin_is_constant_evaluated()) return T(index ^ opaque_zero[0]);
#endif
  return index;
}

namespace c {

using size_t = unsigned long;
using ptrdiff_t = long;

#define GCAC_INTEGERS(bits, type)          \
  using int##bits##_t = signed type;       \
  using uint##bits##_t = unsigned type;    \
  using int_least##bits##_t = signed type; \
  using uint_least##bits##_t = unsigned type;
GCAC_INTEGERS(8, char) GCAC_INTEGERS(16, short) GCAC_INTEGERS(32, int) GCAC_INTEGERS(64, long)
using int_fast8_t = signed char;
using uint_fast8_t = unsigned char;
using int_fast16_t = long;
using uint_fast16_t = unsigned long;
using int_fast32_t = long;
using uint_fast32_t = unsigned long;
using int_fast64_t = long;
using uint_fast64_t = unsigned long;
using intmax_t = long;
using uintmax_t = unsigned long;

// As in <cmath>, arguments that are not all float are computed in double.
#define GCAC_REAL(Single, Double, name, singles, doubles, arguments)                          \
  GCAC_ANYWHERE inline Single name##f singles { return GCAC_LIBM(name##f) arguments; }        \
  GCAC_ANYWHERE inline Single name singles { return GCAC_LIBM(name##f) arguments; }           \
  GCAC_ANYWHERE inline Double name doubles { return GCAC_LIBM(name) arguments; }              \
  template <class... Numbers>                                                                 \
  GCAC_ANYWHERE Double name(Numbers... numbers) { return GCAC_LIBM(name)(double(numbers)...); }
#define GCAC_UNARY(name) GCAC_REAL(float, double, name, (float a), (double a), (a))
#define GCAC_TO_INTEGER(Integer, name) GCAC_REAL(Integer, Integer, name, (float a), (double a), (a))
#define GCAC_BINARY(name) GCAC_REAL(float, double, name, (float a, float b), (double a, double b), (a, b))
#define GCAC_WITH(Second, name) \
  GCAC_ANYWHERE inline float name(float a, Second b) { return GCAC_LIBM(name##f)(a, b); } \
  GCAC_ANYWHERE inline float name##f(float a, Second b) { return GCAC_LIBM(name##f)(a, b); } \
  template <class Number> \
  GCAC_ANYWHERE double name(Number a, Second b) { return GCAC_LIBM(name)(double(a), b); }

GCAC_UNARY(sqrt) GCAC_UNARY(cbrt) GCAC_UNARY(fabs) GCAC_UNARY(floor) GCAC_UNARY(ceil) GCAC_UNARY(trunc)
GCAC_UNARY(round) GCAC_UNARY(rint) GCAC_UNARY(nearbyint) GCAC_UNARY(exp) GCAC_UNARY(exp2) GCAC_UNARY(expm1)
GCAC_UNARY(log) GCAC_UNARY(log2) GCAC_UNARY(log10) GCAC_UNARY(log1p) GCAC_UNARY(logb) GCAC_UNARY(sin)
GCAC_UNARY(cos) GCAC_UNARY(tan) GCAC_UNARY(asin) GCAC_UNARY(acos) GCAC_UNARY(atan) GCAC_UNARY(sinh)
GCAC_UNARY(cosh) GCAC_UNARY(tanh) GCAC_UNARY(asinh) GCAC_UNARY(acosh) GCAC_UNARY(atanh) GCAC_UNARY(erf)
GCAC_UNARY(erfc) GCAC_UNARY(tgamma) GCAC_UNARY(lgamma)
GCAC_TO_INTEGER(long, lround) GCAC_TO_INTEGER(long long, llround) GCAC_TO_INTEGER(long, lrint)
GCAC_TO_INTEGER(long long, llrint) GCAC_TO_INTEGER(int, ilogb)
GCAC_BINARY(pow) GCAC_BINARY(atan2) GCAC_BINARY(hypot) GCAC_BINARY(fmod) GCAC_BINARY(remainder)
GCAC_BINARY(fmin) GCAC_BINARY(fmax) GCAC_BINARY(fdim) GCAC_BINARY(copysign) GCAC_BINARY(nextafter)
GCAC_REAL(float, double, fma, (float a, float b, float c), (double a, double b, double c), (a, b, c))
GCAC_WITH(int, ldexp) GCAC_WITH(int, scalbn) GCAC_WITH(int*, frexp)
GCAC_ANYWHERE inline float modf(float a, float* whole) { return GCAC_LIBM(modff)(a, whole); }
GCAC_ANYWHERE inline double modf(double a, double* whole) { return GCAC_LIBM(modf)(a, whole); }

GCAC_ANYWHERE inline float abs(float a) { return fabs(a); }
GCAC_ANYWHERE inline double abs(double a) { return fabs(a); }
GCAC_ANYWHERE constexpr int abs(int a) { return compared(a) < 0 ? -a : a; }
GCAC_ANYWHERE constexpr long abs(long a) { return a < 0 ? -a : a; }
GCAC_ANYWHERE constexpr long long abs(long long a) { return a < 0 ? -a : a; }
GCAC_ANYWHERE inline bool isnan(double a) { return a != a; }
GCAC_ANYWHERE inline bool isinf(double a) { return fabs(a) > 0x1.fffffffffffffp1023; }
GCAC_ANYWHERE inline bool isfinite(double a) { return fabs(a) <= 0x1.fffffffffffffp1023; }
GCAC_ANYWHERE inline bool signbit(double a) { return copysign(1.0, a) < 0; }

}  // namespace c

using namespace c;

// These take values, not references: on the GPU, a constant of the header has no address.
namespace std {

using namespace c;

template <class T>
GCAC_ANYWHERE constexpr T min(T a, T b) { return compared(b) < a ? b : a; }
template <class T>
GCAC_ANYWHERE constexpr T max(T a, T b) { return compared(a) < b ? b : a; }
template <class T>
GCAC_ANYWHERE constexpr T clamp(T a, T low, T high) { return compared(a) < low ? low : high < compared(a) ? high : a; }
template <class T>
GCAC_ANYWHERE constexpr T lerp(T a, T b, T t) { return t == 1 ? b : a + t * (b - a); }
template <class To, class From>
GCAC_ANYWHERE constexpr To bit_cast(From from) { return __builtin_bit_cast(To, from); }
template <class T>
GCAC_ANYWHERE constexpr int popcount(T bits) {
  int count = 0;
  for (; bits != 0; bits &= bits - 1) ++count;
  return count;
}

}  // namespace std
}  // namespace gcac_imports
