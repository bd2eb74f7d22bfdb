#pragma once

// IEEE 754's binary16, which only stores numbers. Conversion rounds to the nearest, with ties to even, so
// each target's own instruction gives the same bits.

#include "runtime/prelude/scalar.hpp"

namespace gcac::prelude {

// These two are for a CPU without such instructions. `Words` are u32, or a vector of them.
template <class Words, class Reals>
GCAC_INLINE Words f16_bits_of(Reals value) {
  const Words bits = reinterpret<Words>(value), size = bits & 0x7FFFFFFF;
  // The last bit of a sum with 1/2 is worth as much as that of a subnormal f16.
  const Words subnormal = reinterpret<Words>(reinterpret<Reals>(size) + 0.5f) - 0x3F000000;
  const Words normal = (size - 0x38000000 + 0xFFF + (size >> 13 & 1)) >> 13;
  const Words beyond = size > 0x7F800000 ? Words() + 0x7E00 : Words() + 0x7C00;
  return (bits >> 16 & 0x8000) | (size < 0x38800000 ? subnormal : size < 0x47800000 ? normal : beyond);
}

template <class Reals, class Words>
GCAC_INLINE Reals value_of_f16_bits(Words bits) {
  const Words size = bits & 0x7FFF, normal = (size << 13) + 0x38000000;
  const Words subnormal = reinterpret<Words>(reinterpret<Reals>(size + 0x3F000000) - 0.5f);
  return reinterpret<Reals>((bits & 0x8000) << 16 | (size < 0x400    ? subnormal
                                                     : size < 0x7C00 ? normal
                                                                     : normal + 0x38000000));
}

// It converts as C++'s own reals do, so that loads and stores need not know of it.
struct f16 {  // NOLINTBEGIN(google-explicit-constructor)
  u16 bits;

  f16() = default;
#ifdef __CUDACC__
  GCAC_INLINE f16(f32 value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
  GCAC_INLINE operator f32() const {
    f32 value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
#else
  GCAC_INLINE f16(f32 value) : bits(u16(f16_bits_of<u32>(value))) {}
  GCAC_INLINE operator f32() const { return value_of_f16_bits<f32>(u32(bits)); }
#endif
};  // NOLINTEND(google-explicit-constructor)

GCAC_INLINE f32 round_f16(f32 value) { return f16(value); }

}  // namespace gcac::prelude
