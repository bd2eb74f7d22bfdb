// Moves cells between a plan's layouts and plain arrays, and checks them. A warp takes a packet of 128 cells
// at a time, and a lane a quad of those, so that a ballot makes a word of a plane.

#include "runtime/arrays/conversion.hpp"

namespace gcac::prelude {

constexpr u32 whole_warp = ~0U;
constexpr i64 most = 0x7FFFFFFFFFFFFFFF, least = -most - 1;

GCAC_INLINE void store_number(i64 address, NumberType type, i64 value) {
  if (type.bytes == 1) *reinterpret_cast<u8*>(address) = u8(value);
  if (type.bytes == 2) *reinterpret_cast<u16*>(address) = u16(value);
  if (type.bytes == 4) *reinterpret_cast<u32*>(address) = u32(value);
  if (type.bytes == 8) *reinterpret_cast<i64*>(address) = value;
}

GCAC_INLINE i64 address_of(const PlainCells& cells, const Shape& shape, i64 row, i32 x) {
  return cells.address + x * cells.stride_x + row % shape.height * cells.stride_y +
         row / shape.height * cells.stride_z;
}

struct Converted {
  i64 value;
  bool fits;
};

// As io::ArrayReader converts: a real rounds but may not overflow, and an integer must be exact.
GCAC_INLINE Converted plain_value(const Conversion& a, i64 row, i32 x) {
  const NumberType from = a.plain.type;
  const i64 given = load_number(address_of(a.plain, a.shape, row, x), from);
  const f64 real = from.kind == 'f' ? real_in(given, from) : from.kind == 'i' ? f64(given) : f64(u64(given));
  if (a.type.kind == 'f' && a.type.bytes == 8) return {reinterpret<i64>(real), true};
  if (a.type.kind == 'f') {
    const f32 rounded = from.kind == 'f' ? f32(real) : from.kind == 'i' ? f32(given) : f32(u64(given));
    if (a.type.bytes == 2) return {f16(rounded).bits, !isinf(round_f16(rounded)) || isinf(real)};
    return {reinterpret<u32>(rounded), !isinf(rounded) || isinf(real)};
  }
  const i64 value = from.kind == 'f' ? i64(real) : given;
  const bool is_exact = from.kind == 'f' ? real >= -0x1p63 && real < 0x1p63 && real == floor(real)
                                         : from.kind == 'i' || given >= 0;
  return {value, is_exact && value >= a.lowest && value <= a.highest};
}

// Whole warps make each call, so `x` may be past the end of the row.
template <class Visit>
GCAC_INLINE void for_own_cells(const Shape& shape, Visit visit) {
  const i64 warps = i64(gridDim.x) * blockDim.y;
  for (i64 packet = i64(blockIdx.x) * blockDim.y + threadIdx.y; packet < shape.rows * shape.packets;
       packet += warps) {
    const i64 row = packet / shape.packets;
    const i32 first = i32(packet - row * shape.packets) * packet_cells + threadIdx.x * quad_cells;
    GCAC_UNROLL
    for (int k = 0; k < quad_cells; ++k) visit(row, first + k);
  }
}

extern "C" __global__ void export_cells(const Conversion a) {
  for_own_cells(a.shape, [&](i64 row, i32 x) {
    if (x >= a.shape.width) return;
    i64 value = a.stored.value(row, x);
    if (a.type.kind == 'f' && isnan(real_in(value, a.type)))
      value = a.type.bytes == 2 ? 0x7E00 : a.type.bytes == 4 ? 0x7FC00000 : 0x7FF8000000000000;
    store_number(address_of(a.plain, a.shape, row, x), a.type, value);
  });
}

extern "C" __global__ void survey_cells(const Conversion a) {
  Survey own = {most, least, 1, most};
  for_own_cells(a.shape, [&](i64 row, i32 x) {
    if (x >= a.shape.width) return;
    const auto [value, fits] = plain_value(a, row, x);
    own.lowest = min(own.lowest, value);
    own.highest = max(own.highest, value);
    if (value % 2 == 0) own.even = value;
    if (!fits) own.first_misfit = min(own.first_misfit, (row * a.shape.width + x) * a.elements + a.element);
  });
  // Looking first spares nearly all the atomics.
  Survey& all = *a.survey;
  if (own.lowest < all.lowest) atomicMin(&all.lowest, own.lowest);
  if (own.highest > all.highest) atomicMax(&all.highest, own.highest);
  if (own.first_misfit < all.first_misfit) atomicMin(&all.first_misfit, own.first_misfit);
  if (own.even != 1 && all.even == 1) all.even = own.even;
}

extern "C" __global__ void import_cells(const Conversion a) {
  for_own_cells(a.shape, [&](i64 row, i32 x) {
    const bool exists = x < a.shape.width;
    const i64 value = exists ? plain_value(a, row, x).value >> a.stored.is_odd : 0;
    if (a.stored.planes == 0 && exists) store_number(a.stored.address_of(row, x), a.stored.type, value);
    for (int plane = 0; plane < a.stored.planes; ++plane) {
      const u32 word = __ballot_sync(whole_warp, value >> plane & 1);
      if (threadIdx.x == 0) a.stored.word_of(plane, row, x) = word;
    }
  });
}

extern "C" __global__ void test_timer(const TimerTest a) {
  for_own_cells(a.shape, [&](i64 row, i32 x) {
    if (x >= a.shape.width) return;
    const i64 stage = a.stage.value(row, x), count = a.counter.value(row, x);
    bool holds = false;
    for (i64 n = 0; n < a.count; ++n)
      holds |= a.stages[n].number == stage && count >= a.stages[n].low && count <= a.stages[n].high;
    if (!holds) *a.is_broken = 1;
  });
}

}  // namespace gcac::prelude
