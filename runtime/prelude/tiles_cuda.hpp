#pragma once

// The general strategy on tiles. A block copies its cells and their halo to shared memory, with the boundary
// applied, so one form of the code serves everywhere. A thread takes a pack of cells along x, which share
// their loads and their entries of tables.

#include "runtime/prelude/cells_cuda.hpp"

namespace gcac::prelude {

// A warp takes 32 columns of `cells` rows. With an odd pitch, its lanes then read 32 different banks.
template <int cells, int warps_across, int warps_down>
struct TilePlace {
  static constexpr int width = 32 * warps_across, height = cells * warps_down,
                       warps = warps_across * warps_down;
  i32 left, top, rows;  // Of the tile. Its rows are those that the job covers.
  i32 column, row;      // Of the pack, in the tile.
  i32 x, y, z;
  bool is_in_grid;

  template <class G>
  GCAC_INLINE TilePlace(const G& grid, const Job& job) {
    const i32 first = G::rank == 2 ? job.first : 0, last = G::rank == 2 ? job.last : grid.height;
    const u32 across = (grid.width + width - 1) / width, down = (last - first + height - 1) / height;
    const u32 band = blockIdx.x / across, layer = G::rank == 2 ? 0 : band / down;
    const u32 warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    left = (blockIdx.x - band * across) * width;
    top = first + (band - layer * down) * height;
    rows = minimum(last - top, height);
    column = warp % warps_across * 32 + lane * cells % 32;
    row = warp / warps_across * cells + lane * cells / 32;
    x = left + column, y = top + row, z = G::rank == 2 ? 0 : job.first + layer;
    is_in_grid = x < grid.width && row < rows;
  }

  // A row is whole quads.
  template <class T, class G>
  GCAC_INLINE void write(const Array<T>& field, const G& grid, i64 element, const T (&values)[cells]) const {
    GCAC_UNROLL
    for (int k = 0; k < cells; k += cells < 4 ? 1 : 4) {
      if constexpr (cells < 4)
        field.data[field.index(grid, element, grid.row_of(y, z), x + k)] = values[k];
      else if (x + k < grid.width)
        field.quad(grid, element, grid.row_of(y, z),
                   (x + k) / 4) = {{values[k], values[k + 1], values[k + 2], values[k + 3]}};
    }
  }
};

template <class T, class Place, Box box>
struct Staged {
  static constexpr int columns = Place::width + box.x.count() - 1, pitch = columns | 1;
  static constexpr int rows = Place::height + box.y.count() - 1,
                       layers = box.elements.count() * box.z.count();
  T cells[layers * rows * pitch];

  // outside(element) is beyond a fixed boundary.
  template <class Field, class G>
  GCAC_INLINE void fill(const Field& field, const G& grid, const Place& at, auto outside) {
    constexpr int turns = (columns + 31) / 32;
    // A thread has about 32 loads in flight: of several elements, or else of several rows.
    constexpr int elements = box.elements.count(), lines = (31 + turns) / turns;
    constexpr int at_once = elements < lines ? elements : lines,
                  batch = lines / at_once > 4 ? 4 : lines / at_once;
    const i32 used = at.rows + box.y.count() - 1;
    const auto column = [](int turn) { return minimum<i32>(32 * turn + threadIdx.x % 32, columns - 1); };
    i32 xs[turns];
    GCAC_UNROLL
    for (int turn = 0; turn < turns; ++turn) xs[turn] = bound<0>(grid, at.left + box.x.low + column(turn));
    GCAC_ROLLED
    for (int dz = 0; dz < box.z.count(); ++dz) {
      const i32 z = G::rank == 3 ? bound<2>(grid, at.z + box.z.low + dz) : 0;
      GCAC_ROLLED
      for (int first = 0; first < elements; first += at_once) {
        GCAC_ROLLED
        for (i32 top = threadIdx.x / 32 * batch; top < used; top += Place::warps * batch) {
          // Beyond the last row, element or column, the last is copied again.
          i32 ys[batch];
          GCAC_UNROLL
          for (int n = 0; n < batch; ++n)
            ys[n] = bound<1>(grid, at.top + box.y.low + minimum(top + n, used - 1));
          T loaded[batch * at_once][turns];
          GCAC_UNROLL
          for (int n = 0; n < batch * at_once; ++n) {
            const int element = box.elements.low + minimum(first + n % at_once, elements - 1);
            GCAC_UNROLL
            for (int turn = 0; turn < turns; ++turn)
              loaded[n][turn] =
                  prelude::read(field, grid, element, xs[turn], ys[n / at_once], z, outside(element));
          }
          GCAC_UNROLL
          for (int n = 0; n < batch * at_once; ++n) {
            const int layer = minimum(first + n % at_once, elements - 1) * box.z.count() + dz;
            GCAC_UNROLL
            for (int turn = 0; turn < turns; ++turn)
              cells[(layer * rows + minimum(top + n / at_once, used - 1)) * pitch + column(turn)] =
                  loaded[n][turn];
          }
        }
      }
    }
  }

  // For cell k of the pack.
  GCAC_INLINE T read(const Place& at, i32 element, int k, i32 dx, i32 dy, i32 dz) const {
    const i32 layer = (element - box.elements.low) * box.z.count() + dz - box.z.low;
    return (cells + (at.row * pitch + at.column) +
            ((layer * rows + dy - box.y.low) * pitch + dx - box.x.low))[k];
  }
};

// To shared memory. It is there after await_copies().
GCAC_INLINE void start_copy(Quad<u32>* to, const Quad<u32>* from) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(u32(__cvta_generic_to_shared(to))),
               "l"(from));
#else
  *to = *from;
#endif
}

// Of the whole block.
GCAC_INLINE void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

template <class T, int length>
struct StagedTable {
  alignas(16) T entries[length];

  template <int threads>
  GCAC_INLINE void fill(const T* table) {
    constexpr int together = sizeof(Quad<u32>) / sizeof(T), copies = length / together;
#pragma unroll 8
    for (int n = threadIdx.x; n < copies; n += threads)
      start_copy(reinterpret_cast<Quad<u32>*>(entries) + n, reinterpret_cast<const Quad<u32>*>(table) + n);
    if (const u32 n = together * copies + threadIdx.x; n < length) entries[n] = table[n];
  }
};

template <class T>
GCAC_INLINE const T* aligned(const T* table) {
  return static_cast<const T*>(__builtin_assume_aligned(table, 16));
}

// Calls trip(n) from `first` to `last`, in unrolled groups of `size`, and then of each lower power of two.
template <int size, bool repeats = true>
GCAC_INLINE void in_groups(i32 first, i32 last, auto trip) {
  GCAC_ROLLED
  for (bool again = true; again && first + size - 1 <= last; first += size, again = repeats) {
    GCAC_UNROLL
    for (int n = 0; n < size; ++n) trip(first + n);
  }
  if constexpr (size > 1) in_groups<size / 2, false>(first, last, trip);
}

template <class Tiles, class Rule, class Arguments>
GCAC_INLINE void update_tiles(const Arguments& a, Share /*share*/) {
  Tiles::compute(a);
}

}  // namespace gcac::prelude
