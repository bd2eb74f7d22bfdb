#pragma once

// Reading single cells, in either layout and under any boundary.

#include "runtime/prelude/layout.hpp"
#include "runtime/prelude/random.hpp"

#ifdef __CUDACC__
#ifdef GCAC_BATCH
// A batch kernel calls the others; see block_loops.hpp.
#define GCAC_KERNEL(name, Arguments, ...) GCAC_INLINE auto name(const Arguments& a, auto& share)
#define GCAC_SHARE share
#else
// From sm_70 on, kernels take their arguments where the launch put them, without a copy for each thread.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define GCAC_IN_PLACE
#else
#define GCAC_IN_PLACE __grid_constant__
#endif
#define GCAC_KERNEL(name, Arguments, ...) \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name(const GCAC_IN_PLACE Arguments a)
#define GCAC_SHARE Share()
#endif
#else
#define GCAC_KERNEL(name, Arguments, ...) \
  extern "C" void name(const Arguments& a, i64 first, i64 last, i64 parts)
#define GCAC_SHARE \
  Share { first, last, parts }
#endif

// Where compilers share a source, each sees the others' kernels as templates that nothing uses.
#define GCAC_KERNEL_ELSEWHERE(name, ...) void name(const auto& a, i64 first, i64 last, i64 parts)

namespace gcac::prelude {

// What a call does of a launch: its equal parts from `first` up to `last`. A GPU thread goes by its own
// index.
struct Share {
  i64 first = 0, last = 1, parts = 1;

  GCAC_INLINE i64 begin(i64 tasks) const { return tasks * first / parts; }
  GCAC_INLINE i64 end(i64 tasks) const { return tasks * last / parts; }
};

// The uniforms of each step of a launch: in its arguments, or for a count of 0 in memory.
template <class Uniforms, int Count>
struct Steps {
  Uniforms step[Count];
  GCAC_INLINE const Uniforms& operator[](int n) const { return step[n]; }
};

template <class Uniforms>
struct Steps<Uniforms, 0> {
  const Uniforms* step;
  GCAC_INLINE const Uniforms& operator[](int n) const { return step[n]; }
};

enum class Boundary { Wrap, Fixed, Clamp, Mirror };

template <int Rank, Boundary X, Boundary Y, Boundary Z>
struct Grid : Shape {
  static constexpr int rank = Rank;
  static constexpr Boundary along_x = X, along_y = Y, along_z = Z;

  static GCAC_INLINE constexpr Boundary along(int axis) { return axis == 0 ? X : axis == 1 ? Y : Z; }
  GCAC_INLINE i32 extent(int axis) const { return axis == 0 ? width : axis == 1 ? height : depth; }
  // Of a position that its boundary has been applied to.
  GCAC_INLINE bool holds(i64 x, i64 y, i64 z) const {
    return (X != Boundary::Fixed || u64(x) < u64(width)) && (Y != Boundary::Fixed || u64(y) < u64(height)) &&
           (Z != Boundary::Fixed || u64(z) < u64(depth));
  }
  GCAC_INLINE i64 row_of(i32 y, i32 z) const { return Rank == 1 ? 0 : Rank == 2 ? y : i64(z) * height + y; }
};

template <int axis, class Int, class G>
GCAC_INLINE Int bound(const G& grid, Int position) {
  constexpr Boundary kind = G::along(axis);
  const Int extent = grid.extent(axis);
  if constexpr (kind == Boundary::Wrap)
    return wrap_index(position, extent);
  else if constexpr (kind == Boundary::Clamp)
    return clamp_index(position, extent);
  else if constexpr (kind == Boundary::Mirror)
    return mirror_index(position, extent);
  else
    return position;
}

template <class T>
struct Array {
  using Cell = T;
  T* data;

  GCAC_INLINE i64 index(const Shape& shape, i64 element, i64 row, i32 x) const {
    return (element * shape.array_quads + row * shape.quads) * quad_cells + x;
  }
  GCAC_INLINE T get(const Shape& shape, i64 element, i64 row, i32 x) const {
    return data[index(shape, element, row, x)];
  }
  GCAC_INLINE Quad<T>& quad(const Shape& shape, i64 element, i64 row, i32 column) const {
    return reinterpret_cast<Quad<T>*>(data)[element * shape.array_quads + row * shape.quads + column];
  }
};

template <int Bits, bool Signed>
struct Planes {
  using Cell = i32;
  static constexpr int bits = Bits;
  Quad<u32>* data;

  GCAC_INLINE Quad<u32>& packet(const Shape& shape, i64 plane, i64 row, i32 column) const {
    return data[plane * shape.plane_packets + row * shape.packets + column];
  }
  GCAC_INLINE i32 get(const Shape& shape, i64 element, i64 row, i32 x) const {
    u32 value = 0;
    GCAC_UNROLL
    for (int bit = 0; bit < Bits; ++bit)
      value |= (packet(shape, element * Bits + bit, row, x >> 7).cell[x & 3] >> (x >> 2 & 31) & 1) << bit;
    return Signed ? i32(value << (32 - Bits)) >> (32 - Bits) : i32(value);
  }
};

template <class Field, class G>
GCAC_INLINE auto read(const Field& field, const G& grid, i64 element, i64 x, i64 y, i64 z,
                      typename Field::Cell outside = 0) {
  return grid.holds(x, y, z) ? field.get(grid, element, grid.row_of(i32(y), i32(z)), i32(x)) : outside;
}

}  // namespace gcac::prelude
