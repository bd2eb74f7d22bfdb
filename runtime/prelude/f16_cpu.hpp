#pragma once

// A pack of cells takes a field of f16 as one of u16, and converts whole vectors.

#include "runtime/prelude/f16.hpp"
#include "runtime/prelude/packs_cpu.hpp"

namespace gcac::prelude {

template <Simd V>
GCAC_INLINE Like<u16, V> to_f16(V values) {
#ifdef __F16C__
  if constexpr (lanes_of<V> >= 8) {
    Like<u16, V> bits;
    asm("vcvtps2ph $0, %1, %0" : "=v"(bits) : "v"(values));
    return bits;
  }
#endif
  return convert<Like<u16, V>>(f16_bits_of<Like<u32, V>>(values));
}

template <Simd V>
GCAC_INLINE Like<f32, V> from_f16(V bits) {
#ifdef __F16C__
  if constexpr (lanes_of<V> >= 8) {
    Like<f32, V> values;
    asm("vcvtph2ps %1, %0" : "=v"(values) : "v"(bits));
    return values;
  }
#endif
  return value_of_f16_bits<Like<f32, V>>(convert<Like<u32, V>>(bits));
}

GCAC_INLINE auto round_f16(Simd auto values) { return from_f16(to_f16(values)); }

GCAC_INLINE Array<u16> as_u16(const Array<f16>& field) { return {reinterpret_cast<u16*>(field.data)}; }

template <int lanes, int dx, bool is_inner, class G>
GCAC_INLINE Vector<f32, lanes> read_near(const Array<f16>& field, const G& grid, int element, i64 row, i32 x,
                                         f32 outside = 0) {
  return from_f16(read_near<lanes, dx, is_inner>(as_u16(field), grid, element, row, x, f16(outside).bits));
}

template <class G, Simd V>
GCAC_INLINE auto read(const Array<f16>& field, const G& grid, i64 element, V x, i64 y, i64 z,
                      f32 outside = 0) {
  return from_f16(read(as_u16(field), grid, element, x, y, z, f16(outside).bits));
}

template <bool is_inner, class V>
GCAC_INLINE void write(const Array<f16>& field, const Shape& shape, i64 element, i64 row, i32 x, V cells) {
  write<is_inner>(as_u16(field), shape, element, row, x, to_f16(cells));
}

template <int cells, Box box>
class Window<f16, cells, box> {
 public:
  template <class G>
  GCAC_INLINE void move_to(const Array<f16>& field, const G& grid, const Chunk& chunk, i32 x, auto outside) {
    bits_.move_to(as_u16(field), grid, chunk, x, [&](int element) { return f16(outside(element)).bits; });
  }

  template <int lanes>
  GCAC_INLINE Vector<f32, lanes> read(i64 element, i64 x, i64 dy, i64 dz) const {
    return from_f16(bits_.template read<lanes>(element, x, dy, dz));
  }

 private:
  Window<u16, cells, box> bits_;
};

}  // namespace gcac::prelude
