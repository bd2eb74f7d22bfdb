#pragma once

// How a pack of adjacent cells reads and writes fields on a CPU.

#include "runtime/prelude/cells.hpp"
#include "runtime/prelude/vectors_cpu.hpp"

namespace gcac::prelude {

// Cells of one row, up to fold_cells of them.
struct Chunk {
  i64 row;
  i32 y, z;
  i32 first, last;
  Share share;  // That it is a part of.
};

// Calls pack<is_inner>(x) for each pack of a chunk. No link of an inner pack leaves the grid.
template <int cells, int west, int east>
GCAC_INLINE void for_packs(const Chunk& chunk, i32 width, bool has_rows, auto pack) {
  const i32 inner_end = has_rows ? minimum(chunk.last, width - east - cells + 1) : 0;
  GCAC_ROLLED
  for (i32 x = chunk.first; x < chunk.last; x += cells) {
    if (x >= west) {
      GCAC_ROLLED
      for (; x < inner_end; x += cells) pack.template operator()<true>(x);
    }
    if (x < chunk.last) pack.template operator()<false>(x);
  }
}

// The coordinates of a vector's cells. Lanes beyond the row repeat its last, to keep within every known
// range.
template <class V>
GCAC_INLINE V coordinates(i32 x, i32 width) {
  return minimum(counting<V>() + Lane<V>(x), splat<V>(width - 1));
}

template <class Mask>
GCAC_INLINE Mask first_lanes(i32 count) {
  return counting<Mask>() < Lane<Mask>(clamp_index(count, lanes_of<Mask> + 1));
}

template <class V, int... lane>
GCAC_INLINE V swapped(V cells, Indices<lane...> /*lanes*/) {
  return shuffle<(lane ^ 1)...>(cells, cells);
}
// Each even lane changes places with the next.
template <class V>
GCAC_INLINE V swapped(V cells) {
  return swapped(cells, Counting<lanes_of<V>>());
}

// One colour of a checkerboard from two vectors: the second's cells fill the gaps of the first's.
template <class Mask, class V>
GCAC_INLINE V paired(Mask colour, V first, V second) {
  return blend(colour, first, swapped(second));
}

// The row that an offset leads to, or -1 beyond a fixed boundary.
template <class G>
GCAC_INLINE i64 row_beside(const G& grid, const Chunk& chunk, i32 dy, i32 dz) {
  if (dy == 0 && dz == 0) return chunk.row;
  const i32 y = dy == 0 ? chunk.y : bound<1>(grid, chunk.y + dy),
            z = dz == 0 ? chunk.z : bound<2>(grid, chunk.z + dz);
  return grid.holds(0, y, z) ? grid.row_of(y, z) : -1;
}

// Any position in a row of an array, as a link would read it.
template <class G, class T>
GCAC_INLINE T read_in_row(const T* row, i32 width, i32 position, T outside) {
  G line = {};
  line.width = width;
  const i32 x = bound<0>(line, position);
  return u32(x) < u32(width) ? row[x] : outside;
}

// The vector from x + dx, where it crosses an end of its row. Lanes for cells beyond the row get the value of
// some cell. The array has so many cells `before` the row, and `after` its start.
template <int lanes, int dx, class G, class T>
__attribute__((noinline)) static Vector<T, lanes> read_across(const T* row, i32 width, i32 x, i64 before,
                                                              i64 after, T outside) {
  using V = Vector<T, lanes>;
  using Lanes = Signed<V>;
  constexpr int crossing = dx < 0 ? -dx : dx;
  const i32 start = x + dx;
  if (crossing > 8 || start < -before || start + lanes > after)
    return by_lanes<V>(
        [&](int lane) { return read_in_row<G>(row, width, minimum(x + lane, width - 1) + dx, outside); });
  V vector = first_lanes<Lanes>(width - start) ? load<lanes>(row + start) : splat<V>(row[0]);
  for (int n = 0; n < crossing; ++n) {
    const i32 beyond = dx < 0 ? -1 - n : width + n;
    vector = counting<Lanes>() == Lane<Lanes>(minimum(maximum(beyond - start, -1), lanes))
                 ? splat<V>(read_in_row<G>(row, width, beyond, outside))
                 : vector;
  }
  return vector;
}

// The cell just beyond one end of a row.
template <int dx, class G, class T>
GCAC_INLINE T next_beyond(const T* row, i32 width, T outside) {
  if (G::along_x == Boundary::Fixed) return outside;
  return row[(G::along_x == Boundary::Wrap) == (dx < 0) ? width - 1 : 0];
}

template <int dx, class V, int... lane>
GCAC_INLINE V shifted(V cells, V beyond, Indices<lane...> /*lanes*/) {
  return shuffle<(lane + dx + 2 * lanes_of<V>) % (2 * lanes_of<V>)...>(cells, beyond);
}

// A link at a constant offset, to the row that row_beside() gave.
template <int lanes, int dx, bool is_inner, class T, class G>
GCAC_INLINE auto read_near(const Array<T>& field, const G& grid, int element, i64 row, i32 x,
                           typename Array<T>::Cell outside = 0) {
  const T* const cells = field.data + field.index(grid, element, is_inner || row >= 0 ? row : 0, 0);
  if (is_inner) return load<lanes>(cells + x + dx);
  using V = Vector<T, lanes>;
  if (row < 0) return splat<V>(outside);
  // Any real does for the lanes in a row's padding.
  const i32 end = dx <= 0 && T(0.5) != 0 ? grid.quads * quad_cells : grid.width;
  if ((dx >= 0 || x + dx >= 0) && x + dx + lanes <= end) return load<lanes>(cells + x + dx);
  if constexpr (dx == 1 || dx == -1)
    if (__builtin_expect(x + lanes <= end, true))
      return shifted<dx>(load<lanes>(cells + x), splat<V>(next_beyond<dx, G>(cells, grid.width, outside)),
                         Counting<lanes>());
  const i64 before = row * grid.quads * quad_cells;
  return read_across<lanes, dx, G>(cells, grid.width, x, before, grid.array_quads * quad_cells - before,
                                   outside);
}

template <int lanes, int Bits, bool Signed, class G>
GCAC_OUT_OF_LINE Vector<i32, lanes> read_planes(const Planes<Bits, Signed> field, const G grid, int element,
                                                i64 row, i32 x, i32 dx, i32 outside) {
  return by_lanes<Vector<i32, lanes>>([&](int lane) {
    const i32 position = bound<0>(grid, minimum(x + lane, grid.width - 1) + dx);
    return row >= 0 && grid.holds(position, 0, 0) ? field.get(grid, element, row, position) : outside;
  });
}

template <int lanes, int dx, bool is_inner, int Bits, bool Signed, class G>
GCAC_INLINE Vector<i32, lanes> read_near(const Planes<Bits, Signed>& field, const G& grid, int element,
                                         i64 row, i32 x, i32 outside = 0) {
  using Words = Vector<u32, lanes>;
  if constexpr (dx == 0 && lanes >= 4)
    if (is_inner || (row >= 0 && x + lanes <= grid.width)) {
      const Words places = (counting<Words>() + u32(x % packet_cells)) >> 2;
      Words cells = {};
      for (int bit = 0; bit < Bits; ++bit)
        cells |= (repeated<Words>(load<4>(field.packet(grid, element * Bits + bit, row, x >> 7).cell),
                                  Counting<lanes>()) >>
                      places &
                  1)
                 << bit;
      return Signed ? wrap_signed(Vector<i32, lanes>(cells), Bits) : Vector<i32, lanes>(cells);
    }
  return read_planes<lanes>(field, grid, element, row, x, dx, outside);
}

// Copies `count` cells from `start`, as links would read them. There is no row beyond a fixed boundary.
template <class G, class T>
GCAC_OUT_OF_LINE void stage_row(T* to, const T* row, i32 width, i32 start, i32 count, T outside) {
  const i32 first = clamp_index(-start, count + 1), last = maximum(first, minimum(count, width - start));
  if (row == nullptr) {
    for (i32 n = 0; n < count; ++n) to[n] = outside;
    return;
  }
  if (first < last) __builtin_memcpy(&to[first], &row[start + first], (last - first) * sizeof(T));
  GCAC_ROLLED
  for (i32 n = first > 0 ? 0 : last; n < count; n = n + 1 == first ? last : n + 1)
    to[n] = read_in_row<G>(row, width, start + n, outside);
}

// The rows of an array that a loop's links read. Near an edge they are copies, to which the boundary has been
// applied, so that no trip has to test for it.
template <class T, int cells, Box box>
class Window {
 public:
  // outside(element) is beyond a fixed boundary.
  template <class G>
  GCAC_INLINE void move_to(const Array<T>& field, const G& grid, const Chunk& chunk, i32 x, auto outside) {
    const bool is_inner = x + box.x.low >= 0 && x + cells + box.x.high <= grid.width;
    if (is_inner && is_in_place_) return;
    is_in_place_ = is_inner;
    GCAC_ROLLED
    for (int n = 0; n < rows; ++n) {
      const int element = box.elements.low + n / (box.y.count() * box.z.count());
      const i64 row = row_beside(grid, chunk, box.y.low + n % box.y.count(),
                                 box.z.low + n / box.y.count() % box.z.count());
      const T* const home = row < 0 ? nullptr : &field.data[field.index(grid, element, row, 0)];
      origins_[n] = u64(home);
      if (is_inner && row >= 0) continue;
      is_in_place_ = false;
      stage_row<G>(copies_[n], home, grid.width, x + box.x.low, length, T(outside(element)));
      origins_[n] = u64(copies_[n]) - (x + box.x.low) * sizeof(T);
    }
  }

  template <int lanes>
  GCAC_INLINE Vector<T, lanes> read(i64 element, i64 x, i64 dy, i64 dz) const {
    const i64 row =
        ((element - box.elements.low) * box.z.count() + dz - box.z.low) * box.y.count() + dy - box.y.low;
    return load<lanes>(reinterpret_cast<const T*>(origins_[row] + x * sizeof(T)));  // NOLINT: see origins_
  }

 private:
  static constexpr int rows = box.elements.count() * box.y.count() * box.z.count(),
                       length = cells + box.x.count() - 1;
  bool is_in_place_ = false;
  u64 origins_[rows];  // Where x would be 0. For a copy that is no valid pointer.
  T copies_[rows][length];
};

template <int axis, class G, Simd V>
GCAC_OUT_OF_LINE V bound_lanes(const G grid, V positions) {
  return by_lanes<V>([&](int lane) { return bound<axis, i64>(grid, positions[lane]); });
}

template <int axis, class G, Simd V>
GCAC_INLINE V bounded(const G& grid, V positions) {
  const i32 extent = axis == 0 ? grid.width : axis == 1 ? grid.height : grid.depth;
  return any_lane(Unsigned<V>(positions) >= u32(extent)) ? bound_lanes<axis>(grid, positions) : positions;
}

template <class Field, class G, class V>
GCAC_OUT_OF_LINE auto gather_in_row(const Field field, const G grid, i64 element, V x, i64 y, i64 z,
                                    typename Field::Cell outside) {
  return gathered<Like<typename Field::Cell, V>>(
      [&](int lane) { return read(field, grid, element, x[lane], y, z, outside); });
}

// Cells of one row of any grid. More often than not they turn out to be adjacent, or within two vectors.
template <class Field, class G, Simd V>
GCAC_INLINE auto read(const Field& field, const G& grid, i64 element, V x, i64 y, i64 z,
                      typename Field::Cell outside = 0) {
  constexpr int lanes = lanes_of<V>;
  if constexpr (!requires { Field::bits; })
    if (x[0] >= 0 && grid.holds(0, y, z)) {
      const auto* const row = &field.data[field.index(grid, element, grid.row_of(i32(y), i32(z)), 0)];
      if (x[0] <= grid.width - lanes && !any_lane(x != counting<V>() + x[0])) return load<lanes>(row + x[0]);
      const auto first = minimum<Lane<V>>(x[0] & -lanes, grid.width - 2 * lanes);
      const auto places = Unsigned<V>(x) - Lane<Unsigned<V>>(first);
      if (first >= 0 && !any_lane(places >= 2 * lanes))
        return permuted(load<lanes>(row + first), load<lanes>(row + first + lanes), places);
    }
  return gather_in_row(field, grid, element, x, y, z, outside);
}

// A table whose index differs among the cells. A short one is held in two vectors.
template <class T, int length, int lanes>
class Table {
 public:
  GCAC_INLINE explicit Table(const T* entries) : entries_(entries) {
    if constexpr (is_short) __builtin_memcpy(held_, entries, length * sizeof(T));
  }

  template <class Index>
  GCAC_INLINE Vector<T, lanes> operator[](Index index) const {
    if constexpr (is_short)
      return permuted(held_[0], held_[length > lanes], index);
    else
      return gathered<Vector<T, lanes>>([&](int lane) { return entries_[index[lane]]; });
  }

 private:
  static constexpr bool is_short = length <= 2 * lanes;
  const T* entries_;
  Vector<T, lanes> held_[2] = {};
};

template <class V>
GCAC_OUT_OF_LINE void store_first(Lane<V>* to, V cells, i32 count) {
  if (count > 0) __builtin_memcpy(to, &cells, count * sizeof *to);
}

// The cells from x, as far as the row has room.
template <bool is_inner, class T, class V>
GCAC_INLINE void write(const Array<T>& field, const Shape& shape, i64 element, i64 row, i32 x, V cells) {
  T* const to = field.data + field.index(shape, element, row, 0);
  if (is_inner || __builtin_expect(x + lanes_of<V> <= shape.quads * quad_cells, true))
    store(to + x, convert<Like<T, V>>(cells));
  else
    store_first(to + minimum(x, shape.width), convert<Like<T, V>>(cells), shape.width - x);
}

template <bool is_inner, int Bits, bool Signed, class V>
GCAC_INLINE void write(const Planes<Bits, Signed>& field, const Shape& shape, i64 element, i64 row, i32 x,
                       V cells) {
  constexpr int lanes = lanes_of<V>;
  using Words = Vector<u32, lanes>;
  if (!is_inner && x >= shape.width) return;
  const Words values =
      convert<Words>(cells) & Words(first_lanes<Vector<i32, lanes>>(is_inner ? lanes : shape.width - x));
  const int shift = x >> 2 & 31;
  for (int bit = 0; bit < Bits; ++bit) {
    Quad<u32>& packet = field.packet(shape, element * Bits + bit, row, x >> 7);
    const Words bits = (values >> bit & 1) << (counting<Words>() >> 2);
    if constexpr (lanes < 4) {
      for (int lane = 0; lane < lanes; ++lane)
        packet.cell[(x + lane) & 3] = (packet.cell[(x + lane) & 3] & ~(1U << shift)) | bits[lane] << shift;
    } else {
      Packet words = {};
      for (int n = 0; n < lanes / 4; ++n) words |= packet_in(bits, n);
      store(packet.cell, (load<4>(packet.cell) & ~(((1U << lanes / 4) - 1) << shift)) | words << shift);
    }
  }
}

}  // namespace gcac::prelude
