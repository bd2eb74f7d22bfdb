#pragma once

// Cells whose type and layout are known only at run time, for the kernels that serve every program.

#include "runtime/prelude/f16.hpp"
#include "runtime/prelude/layout.hpp"

namespace gcac::prelude {

// NumPy's letter, which is 'b', 'u', 'i' or 'f', and the size.
struct NumberType {
  i32 kind, bytes;
};

// An integer is itself, and a real its bits.
GCAC_INLINE i64 load_number(i64 address, NumberType type) {
  const bool is_signed = type.kind == 'i';
  switch (type.bytes) {
    case 1: return is_signed ? i64(*reinterpret_cast<i8*>(address)) : i64(*reinterpret_cast<u8*>(address));
    case 2: return is_signed ? i64(*reinterpret_cast<i16*>(address)) : i64(*reinterpret_cast<u16*>(address));
    case 4: return is_signed ? i64(*reinterpret_cast<i32*>(address)) : i64(*reinterpret_cast<u32*>(address));
    default: return *reinterpret_cast<i64*>(address);
  }
}

GCAC_INLINE f64 real_in(i64 bits, NumberType type) {
  if (type.bytes == 2) return reinterpret<f16>(u16(bits));
  return type.bytes == 4 ? f64(reinterpret<f32>(u32(bits))) : reinterpret<f64>(bits);
}

// One element of each cell.
struct StoredCells {
  i64 address;
  i64 cell_bytes, row_bytes, plane_bytes, element_bytes;  // From one to the next.
  i64 uniform;                                            // The one value, if there is no address.
  NumberType type;
  i32 planes;  // 0 for an array.
  i16 is_signed, is_odd;

  GCAC_INLINE StoredCells of_element(i64 element) const {
    StoredCells other = *this;
    other.address += element * element_bytes;
    return other;
  }

  GCAC_INLINE i64 address_of(i64 row, i32 x) const { return address + row * row_bytes + x * cell_bytes; }

  GCAC_INLINE u32& word_of(int plane, i64 row, i32 x) const {
    return reinterpret_cast<u32*>(address + plane * plane_bytes +
                                  row * row_bytes)[x / packet_cells * 4 + x % 4];
  }

  GCAC_INLINE i64 value(i64 row, i32 x) const {
    if (address == 0) return uniform;
    i64 stored = planes == 0 ? load_number(address_of(row, x), type) : 0;
    GCAC_ROLLED
    for (int plane = 0; plane < planes; ++plane)
      stored |= i64(word_of(plane, row, x) >> (x / 4 % 32) & 1) << plane;
    if (planes > 0 && is_signed != 0) stored = wrap_signed(stored, planes);
    return is_odd != 0 ? 2 * stored + 1 : stored;
  }
};

}  // namespace gcac::prelude
