#pragma once

// The scans of scans.hpp on a GPU. A task is a warp's, and its loads go in batches, so that enough of them
// are in flight.

#include "runtime/prelude/scans.hpp"

namespace gcac::prelude {

// The warps of a launch, or of a batch's block, and the part of the grid that is theirs.
struct Warps {
  i64 own, count;
  Job job;

  template <class G, class Sharing>
  GCAC_INLINE Warps(const G& grid, const Job& given, const Sharing& sharing) : job(given) {
    if constexpr (requires { sharing.warps; }) {
      own = sharing.warp, count = sharing.warps;
      job.first = 0, job.last = G::rank == 1 ? grid.width : G::rank == 2 ? grid.height : grid.depth;
    } else {
      const u32 in_block = blockDim.x * blockDim.y / 32;
      own = ((i64(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * in_block + thread() / 32;
      count = i64(gridDim.x) * gridDim.y * gridDim.z * in_block;
    }
  }

  static GCAC_INLINE u32 thread() { return threadIdx.y * blockDim.x + threadIdx.x; }
  static GCAC_INLINE i32 lane() { return i32(thread() % 32); }
  static GCAC_INLINE void finish(const auto& sharing) {
    if constexpr (requires { sharing.warps; }) __syncthreads();
  }
};

// A place in a field, from which cells lie in a line. In an array that is just a pointer and a stride.
template <class Field>
struct Cursor {
  const Field& field;
  const Shape& shape;
  i64 element, row, rows_a_step;
  i32 x, dx;

  GCAC_INLINE Cursor(const Field& of, const Shape& in, i64 layer, i64 first_row, i64 rows, i32 first_x,
                     i32 along_x)
      : field(of), shape(in), element(layer), row(first_row), rows_a_step(rows), x(first_x), dx(along_x) {}
  GCAC_INLINE auto operator[](i32 n) const {
    return field.get(shape, element, row + n * rows_a_step, x + n * dx);
  }
  GCAC_INLINE void advance(i32 n) { row += n * rows_a_step, x += n * dx; }
};

template <class T>
struct Cursor<Array<T>> {
  T* cell;
  i64 stride;

  GCAC_INLINE Cursor(const Array<T>& of, const Shape& in, i64 layer, i64 first_row, i64 rows, i32 first_x,
                     i32 along_x)
      : cell(of.data + of.index(in, layer, first_row, first_x)), stride(of.index(in, 0, rows, along_x)) {}
  GCAC_INLINE T& operator[](i32 n) const { return cell[n * stride]; }
  GCAC_INLINE void advance(i32 n) { cell += n * stride; }
};

template <class Field>
GCAC_INLINE Cursor<Field> cursor(const Field& field, const Shape& shape, auto... place) {
  return Cursor<Field>(field, shape, place...);
}

// The sum of this lane's value and those of the lanes before it.
template <class Sum>
GCAC_INLINE Sum sum_so_far(Sum value) {
  GCAC_UNROLL
  for (int distance = 1; distance < 32; distance *= 2) {
    const Sum before = __shfl_up_sync(~0U, value, distance);
    if (Warps::lane() >= distance) value += before;
  }
  return value;
}

// A lane takes a quad of each packet.
template <class Scan, class Arguments>
GCAC_INLINE void scan_rows(const Arguments& a, const auto& sharing) {
  using Sum = decltype(typename Scan::Sum() + 0U);
  constexpr int batch = sizeof(Sum) > 4 ? 2 : 4;
  const auto& grid = Scan::grid(a);
  const Warps warps(grid, a.job, sharing);
  const RowTasks<Scan> tasks(grid, warps.job);
  const i32 length = Scan::length(a), lane = Warps::lane();
  for (i64 number = warps.own; number < tasks.count; number += warps.count) {
    const auto task = tasks.task(a, number);
    auto leaving =
        cursor(Scan::from(a), Scan::source(a), task.element, task.source_row, 0, task.first + Scan::x, 1);
    Sum carry = 0;
    if constexpr (!Scan::is_prefix) {
      for (i32 n = lane; n < length; n += 32) carry += leaving[n];
      carry = __shfl_sync(~0U, sum_so_far(carry), 31);
    }
    leaving.advance(lane * quad_cells);
    auto entering = leaving;
    entering.advance(length);
    GCAC_ROLLED
    for (i32 first = task.first; first < task.last; first += batch * packet_cells) {
      // From each cell's sum to the next one's.
      Sum steps[batch][quad_cells] = {};
      const i32 left = task.last - 1 - first - lane * quad_cells;
      GCAC_UNROLL
      for (int n = 0; n < batch * quad_cells; ++n)
        if (const i32 x = n / quad_cells * packet_cells + n % quad_cells; x < left)
          steps[n / quad_cells][n % quad_cells] =
              Scan::is_prefix ? Sum(leaving[x]) : Sum(entering[x]) - Sum(leaving[x]);
      leaving.advance(batch * packet_cells);
      entering.advance(batch * packet_cells);
      GCAC_UNROLL
      for (int packet = 0; packet < batch; ++packet) {
        const Sum own = steps[packet][0] + steps[packet][1] + steps[packet][2] + steps[packet][3],
                  so_far = sum_so_far(own);
        Sum sum = carry + so_far - own;
        carry += __shfl_sync(~0U, so_far, 31);
        Quad<decltype(Scan::to(a).get(grid, 0, 0, 0))> quad;
        GCAC_UNROLL
        for (int k = 0; k < quad_cells; sum += steps[packet][k++]) quad.cell[k] = sum & Scan::mask;
        const i32 x = first + packet * packet_cells + lane * quad_cells;
        if (x < task.last) Scan::to(a).quad(grid, task.element, task.row, x / quad_cells) = quad;
      }
    }
  }
  Warps::finish(sharing);
}

// A lane takes a line.
template <class Scan, class Arguments>
GCAC_INLINE void scan_strips(const Arguments& a, const auto& sharing) {
  using Sum = decltype(typename Scan::Sum() + 0U);
  constexpr int batch = 8;
  // About as many as a large GPU runs at once.
  constexpr i64 most_warps = 8192;
  const auto& grid = Scan::grid(a);
  const auto& source = Scan::source(a);
  const Warps warps(grid, a.job, sharing);
  const StripTasks<Scan, 32> tasks(grid, warps.job, minimum(warps.count, most_warps), 2 * batch);
  const i32 length = Scan::length(a);
  for (i64 number = warps.own; number < tasks.count; number += warps.count) {
    const auto task = tasks.task(number);
    i32 x = task.x + Warps::lane();
    if (Scan::dx == 0 && x >= grid.width) continue;
    const auto is_inside = [&](i32 down, i32 shift, i32 width) {
      return Scan::dx == 0 || u32(x + shift + Scan::dx * down) < u32(width);
    };
    const i64 top = task.row(grid, 0), source_top = task.source_row(source, 0);
    auto sums = cursor(Scan::to(a), grid, task.element, top, Scan::dz == 0 ? 1 : grid.height, x, Scan::dx);
    auto leaving = cursor(Scan::from(a), source, task.element, source_top, Scan::dz == 0 ? 1 : source.height,
                          x + Scan::x, Scan::dx);
    auto entering = leaving;
    Sum sum = 0;
    _Pragma("unroll 16") for (i32 down = 0; down < length - 1; ++down, entering.advance(1)) sum +=
        is_inside(down, Scan::x, source.width) ? Sum(entering[0]) : 0;
    const auto take_rows = [&]<int rows>() {
      Sum entered[rows], left[rows];
      GCAC_UNROLL
      for (int n = 0; n < rows; ++n, entering.advance(1), leaving.advance(1)) {
        entered[n] = is_inside(n + length - 1, Scan::x, source.width) ? Sum(entering[0]) : 0;
        left[n] = is_inside(n, Scan::x, source.width) ? Sum(leaving[0]) : 0;
      }
      GCAC_UNROLL
      for (int n = 0; n < rows; ++n, sums.advance(1)) {
        sum += entered[n];
        if (is_inside(n, 0, grid.width)) sums[0] = sum & Scan::mask;
        sum -= left[n];
      }
      x += Scan::dx * rows;
    };
    GCAC_ROLLED
    for (i32 n = 0; n < task.rows / batch; ++n) take_rows.template operator()<batch>();
    GCAC_ROLLED
    for (i32 n = 0; n < task.rows % batch; ++n) take_rows.template operator()<1>();
  }
  Warps::finish(sharing);
}

// A lane takes every 32nd cell, so that several loads share the work of finding a tap.
template <class Gather, class Arguments>
GCAC_INLINE void gather_taps(const Arguments& a, const auto& sharing) {
  using Sum = decltype(typename Gather::Sum() + 0U);
  constexpr int cells = 8;
  const auto& grid = Gather::grid(a);
  const auto& source = Gather::source(a);
  const Warps warps(grid, a.job, sharing);
  const BlockTasks<Gather, 32 * cells> tasks(grid, warps.job);
  const i32 count = Gather::count(a), lane = Warps::lane();
  for (i64 number = warps.own; number < tasks.count; number += warps.count) {
    const auto task = tasks.task(grid, number);
    Sum sums[cells] = {};
    _Pragma("unroll 2") for (i32 n = 0; n < count; ++n) {
      const auto tap = Gather::tap(a, n);
      const auto terms =
          cursor(Gather::from(a), source, task.element, source.row_of(task.y + tap.dy, task.z + tap.dz), 0,
                 task.x + lane + tap.dx, 1);
      GCAC_UNROLL
      for (int k = 0; k < cells; ++k)
        if (32 * k + lane < task.cells) sums[k] += Sum(tap.weight) * Sum(terms[32 * k]);
    }
    const auto row = cursor(Gather::to(a), grid, task.element, task.row, 0, task.x + lane, 1);
    GCAC_UNROLL
    for (int k = 0; k < cells; ++k)
      if (32 * k + lane < task.cells) row[32 * k] = sums[k] & Gather::mask;
  }
  Warps::finish(sharing);
}

}  // namespace gcac::prelude
