#pragma once

// Running sums: each cell gets the sum of a window of another grid's cells, from the sum of the cell before
// it, the term that enters and the one that leaves. A scan is a struct with
//   grid(a), to(a)          the grid to go over, and the field for the sums
//   source(a), from(a)      the grid and the field of the terms
//   dx, dy, dz              from one cell of a window to the next; at most one of dy and dz is not 0
//   x, y, z                 from a cell to the first of its window
//   length(a)               of a window
//   is_prefix               whether the window is instead all the cells before, in the row
//   elements, mask          of each field; and the bits of a sum that are kept
//   Sum                     an unsigned type as wide as a sum
// A gather adds up scattered cells instead. In place of a window it has count(a) taps, each given by tap(a,
// n).

#include "runtime/prelude/fields.hpp"

namespace gcac::prelude {

template <class Sum>
struct Tap {
  i32 dx, dy, dz;
  Sum weight;
};

// A gather's tasks are each `block` cells of a row. They go down the rows first, since those share their
// terms.
template <class Gather, int block>
struct BlockTasks {
  struct Task {
    i32 element, x, y, z, cells;
    i64 row;
  };

  Part part;
  i32 first, last;
  i64 count;

  template <class G>
  GCAC_INLINE BlockTasks(const G& grid, const Job& job)
      : part(grid, job),
        first(part.first_packet * packet_cells),
        last(minimum(part.last_packet * packet_cells, grid.width)),
        count(Gather::elements * part.rows() * ((last - first + block - 1) / block)) {}

  template <class G>
  GCAC_INLINE Task task(const G& grid, i64 number) const {
    const i64 column = number / part.rows(), row = part.first_row + number - column * part.rows();
    const i32 x = first + i32(column / Gather::elements) * block,
              z = G::rank == 3 ? i32(row / grid.height) : 0;
    return {i32(column % Gather::elements), x,  i32(row - i64(z) * grid.height), z,
            minimum(block, last - x),       row};
  }
};

// A scan along x is cut into tasks, each a chunk of a row. A prefix needs its whole row.
template <class Scan>
struct RowTasks {
  struct Task {
    i32 element, first, last;
    i64 row, source_row;
  };

  Part part;
  i64 count;

  template <class G>
  GCAC_INLINE RowTasks(const G& grid, const Job& job) : part(grid, job) {
    if (Scan::is_prefix) part.chunks = 1;
    count = Scan::elements * part.rows() * part.chunks;
  }

  GCAC_INLINE Task task(const auto& a, i64 number) const {
    const auto& grid = Scan::grid(a);
    const i64 line = number / part.chunks, row = part.first_row + line / Scan::elements;
    const i32 first = (part.first_chunk + i32(number - line * part.chunks)) * fold_cells;
    const i32 z = grid.rank == 3 ? i32(row / grid.height) : 0, y = i32(row - i64(z) * grid.height);
    return {i32(line % Scan::elements), first,
            Scan::is_prefix ? grid.width : first + minimum(fold_cells, grid.width - first), row,
            Scan::source(a).row_of(y + Scan::y, z + Scan::z)};
  }
};

// Any other scan goes down strips. Its tasks are each `block` lines of a strip, side by side. A line that
// slants may begin and end outside the grid, where its terms are 0.
template <class Scan, int block>
struct StripTasks {
  static constexpr bool along_z = Scan::dz != 0;

  struct Task {
    i32 element, plane;
    i32 x, top, rows;  // Its first line starts at x in the row `top`.

    GCAC_INLINE i64 row(const auto& grid, i32 down) const {
      return along_z ? grid.row_of(plane, top + down) : grid.row_of(top + down, plane);
    }
    GCAC_INLINE i64 source_row(const auto& source, i32 down) const {
      return along_z ? source.row_of(plane + Scan::y, top + down + Scan::z)
                     : source.row_of(top + down + Scan::y, plane + Scan::z);
    }
  };

  i32 first, last, first_plane = 0, planes = 1;
  i32 strip_rows, blocks;
  i64 strips, count;

  // Each strip first adds up a whole window, so there are only as many as it takes to make `wanted` tasks.
  template <class G>
  GCAC_INLINE StripTasks(const G& grid, const Job& job, i64 wanted, i32 least_rows)
      : first(job.first), last(job.last) {
    if (along_z)
      planes = grid.height;
    else if (G::rank == 3)
      first = 0, last = grid.height, first_plane = job.first, planes = job.last - job.first;
    const auto parts = [](i64 total, i64 part) { return (total + part - 1) / part; };
    strips = parts(wanted, maximum<i64>(parts(grid.width, block) * planes * Scan::elements, 1));
    strip_rows = maximum(i32(parts(last - first, strips)), least_rows);
    if (Scan::dx != 0) strip_rows = minimum(strip_rows, maximum(grid.width, block));
    strips = parts(last - first, strip_rows);
    blocks = i32(parts(grid.width + (Scan::dx != 0 ? i64(strip_rows) - 1 : 0), block));
    count = strips * planes * Scan::elements * blocks;
  }

  GCAC_INLINE Task task(i64 number) const {
    const i64 strip = number / blocks, layer = strip / strips;
    const i32 top = first + i32(strip - layer * strips) * strip_rows;
    return {i32(layer % Scan::elements), first_plane + i32(layer / Scan::elements),
            i32(number - strip * blocks) * block - (Scan::dx > 0 ? strip_rows - 1 : 0), top,
            minimum(strip_rows, last - top)};
  }
};

}  // namespace gcac::prelude
