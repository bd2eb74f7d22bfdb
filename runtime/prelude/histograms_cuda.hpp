#pragma once

// Counts by a few keys, on a GPU. A rule's term is a cell's bin, or -1. Lane b of a warp ends with the warp's
// count in bin b.

#include "runtime/prelude/cells_cuda.hpp"

namespace gcac::prelude {

GCAC_INLINE u32 sum_over_warp(u32 term) {
#ifdef GCAC_WARP_REDUCES
  return __reduce_add_sync(all_lanes, term);
#else
  return u32(fold_over_warp<Fold::Sum>(term));
#endif
}

// A bin has a byte of a word, which is enough for the 128 cells of a warp.
template <int bins, class Rule>
GCAC_INLINE u32 count_in_warp(const Cells<Rule>& cells) {
  const u32 lane = threadIdx.x % 32;
  u32 own = 0;
  GCAC_UNROLL
  for (int word = 0; word < (bins + 3) / 4; ++word) {
    u32 bytes = 0;
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k) {
      const i32 bin = k < cells.count ? i32(cells.results[k]) : -1;
      bytes += __funnelshift_lc(0, 1, 8 * bin - 32 * word);  // 0 for any shift but 0 to 31.
    }
    bytes = sum_over_warp(bytes);
    if (lane / 4 == word) own = bytes;
  }
  return own >> lane % 4 * 8 & 255;
}

template <int bins>
GCAC_INLINE u32 count_in_warp(const u32 (&counts)[bins]) {
  u32 own = 0;
  GCAC_UNROLL
  for (int bin = 0; bin < bins; ++bin) {
    const u32 count = sum_over_warp(counts[bin]);
    if (threadIdx.x % 32 == bin) own = count;
  }
  return own;
}

// Both share the work as the folds of cells_cuda.hpp do.
template <class Rule, int bins, class Arguments>
GCAC_INLINE void count_cells_of(const Arguments& a, Share /*share*/) {
  const auto& grid = Rule::grid(a);
  const Part part(grid, a.job);
  const i64 row = row_of_thread(part);
  if (row >= part.last_row) return;
  const RowOf<Rule> line(grid, row);
  const i32 first = part.first_packet + blockIdx.x * (fold_cells / packet_cells),
            last = minimum(first + fold_cells / packet_cells, grid.packets);
  u32 count = 0;
  for (i32 packet = first; packet < last; ++packet)
    count += count_in_warp<bins>(Cells<Rule>(a, line, packet * 32 + threadIdx.x));
  if (count != 0) atomicAdd(a.job.results + threadIdx.x, u64(count));
}

template <class Rule, int bins, class Arguments>
GCAC_INLINE void count_packets_of(const Arguments& a, Share /*share*/) {
  const Part part(Rule::grid(a), a.job);
  const i64 row = row_of_thread(part);
  if (row >= part.last_row) return;
  const i32 first = part.first_packet + blockIdx.x * 1024, last = minimum(first + 1024, part.last_packet);
  u32 counts[bins] = {};
  for (i32 column = first + threadIdx.x; column < last; column += 32)
    count_packet<Rule>(a, row, column, counts);
  if (const u32 count = count_in_warp(counts); count != 0) atomicAdd(a.job.results + threadIdx.x, u64(count));
}

}  // namespace gcac::prelude
