#pragma once

// How grids lie in memory, and how a launch is cut up. The runtime and the kernels both compile this.

#include "runtime/prelude/scalar.hpp"

namespace gcac::prelude {

// A field is stored as one array for each element, or as one plane for each bit of each element. A row of
// an array is whole quads of 4 cells, and a row of a plane is whole packets of 128. Within a packet, cell i
// is bit i / 4 of word i % 4, so that a neighbour is mostly just another word.
constexpr int quad_cells = 4, packet_cells = 128;
// A row of an array that holds a group of 16 cells is whole groups, so that they are aligned.
constexpr int group_cells = 16;

// In a CPU's widest vector. A row whose packets divide them may close into a ring.
constexpr int most_cpu_lanes = 16;
// Past the end of a row of bits, for a pass of several steps. Two packets then hold all that they are images
// of.
constexpr int most_mirrored_cells = packet_cells / 2;

// The threads of a block of the general strategy.
constexpr int cell_threads = 256;
// A fold gives this many cells of a row to one warp, or to one turn of a thread's loop.
constexpr int fold_cells = 4096;
// A keyed fold gives this many packets of a row to one block.
constexpr int tally_packets = 8;
// Up to so many, a count tests many cells at once for each bin, which is quicker than a write for each cell.
constexpr int most_histogram_bins = 24;

struct Shape {
  i32 width, height, depth;
  i32 quads, packets;  // In a row.
  i32 fold_chunks;     // In a row.
  i64 rows;
  i64 array_quads, plane_packets;  // From one array or plane to the next.
};

template <class T>
struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) Quad {
  T cell[4];
};

// The bits that a plane's word `word` has for the cells of a packet from `first` up to `last`.
GCAC_INLINE u32 cells_between(i32 first, i32 last, int word) {
  const auto before = [word](i32 cell) {
    return u32((u64(1) << (clamp_index(cell, packet_cells + 1) + 3 - word) / 4) - 1);
  };
  return before(last) & ~before(first);
}

// What a kernel may assume: whether a row is a whole number of lanes.
enum class Width { Any, Aligned, Ragged };

// For a ragged row of bits, a shift that clamps costs more than an image that serves several steps.
GCAC_INLINE constexpr bool shifts_can_clamp(int unit, Width widths, int steps) {
  return unit == quad_cells || widths == Width::Aligned || (widths == Width::Ragged && steps == 1);
}

// Whether a warp holds whole rows of `period` lanes. Rows that run on from one warp to the next need a halo
// at the warp's ends, which may idle fewer lanes.
GCAC_INLINE bool keeps_rows_whole(i64 period, i32 halo) {
  return period <= 32 && (halo == 0 || 32 % i32(period) <= 2 * halo);
}

// Strips near a boundary take a slower form of the step, so they are cut thin. Either of a pair may be empty.
struct Slabs {
  i16 before, after;  // Their thickness.
  i32 warps;          // For each.
};

// What the runtime decides for one launch. Each kind of kernel uses its own part.
struct Job {
  i32 first, last;  // The positions along the last axis to go over.
  i32 left, right;  // In more dimensions than one, those along x: whole packets. Both are 0 for all.
  u64* results;     // Folds.
  i32 claim;        // Link writes: a number that rises with each launch.
  i32 steps;        // Exchanges and resident strips: how many to take.
  i32 thread_mask;  // Exchanges: the bits of x in which a thread's cells differ.
  u32 reciprocal;   // Cells in a batch: of `columns`, times 2^32.

  i32 columns;     // The threads that a row takes: for strips, its quads or packets.
  i32 warps;       // That the rows or the strips fill, side by side.
  i32 halo;        // Strips, from here on. Lanes on each side that only feed their neighbours.
  i32 strip_rows;  // Along the last axis.
  i64 strips;      // In all, tiles included.
  i32 tiles;       // Across y, in three dimensions.
  // On a GPU, these frame the job's own cells: along the last axis in positions, and along x in lanes.
  Slabs ends, flanks;
  i32 flank_rows;  // Their `strip_rows`.
  // By another step, so that a field which is written before it is read need not be stored.
  bool is_followed;
};

// Two copies of a field, in words of 32 bits, and the first of the tiles to compare. See changes_cuda.hpp.
struct Comparison {
  const u32 *before, *after;
  u8* flags;
  i64 layers, layer_words, rows, row_words, tile_rows, tile_words;
  i32 tiles_across, tiles_down, left, top;
};
constexpr int comparison_threads = 128;

// The cells that a job goes over. In one dimension they are whole chunks of a fold.
struct Part {
  i64 first_row, last_row;
  i32 first_chunk, chunks;  // In a row.
  i32 first_packet, last_packet;

  template <class G>
  GCAC_INLINE Part(const G& grid, const Job& job)
      : first_row(G::rank == 1 ? 0 : grid.row_of(G::rank == 2 ? job.first : 0, job.first)),
        last_row(G::rank == 1 ? 1 : grid.row_of(G::rank == 2 ? job.last : 0, job.last)),
        first_chunk(G::rank == 1 ? job.first / fold_cells : 0),
        chunks(G::rank == 1 ? (job.last - job.first + fold_cells - 1) / fold_cells : grid.fold_chunks),
        first_packet((G::rank == 1 ? job.first : job.left) / packet_cells),
        last_packet(G::rank == 1 ? (job.last + packet_cells - 1) / packet_cells : grid.packets) {}

  GCAC_INLINE i64 rows() const { return last_row - first_row; }
};

// Numbers in the order of the values, for min and max by one atomic. NaN, which they ignore, is 0.
GCAC_INLINE u64 order_key(i64 value, bool lowest) {
  return (u64(value) ^ u64(1) << 63) ^ (lowest ? ~u64(0) : 0);
}

GCAC_INLINE u64 order_key(f64 value, bool lowest) {
  const i64 bits = reinterpret<i64>(value);
  return value != value ? 0
                        : order_key(bits < 0 ? bits ^ 0x7FFFFFFFFFFFFFFF : bits, lowest);  // NOLINT: NaN test
}

// These undo it. Where every value was NaN, a real is the infinity that any other would have beaten.
GCAC_INLINE i64 integer_of_key(u64 key, bool lowest) { return i64((lowest ? ~key : key) ^ u64(1) << 63); }

GCAC_INLINE f64 real_of_key(u64 key, bool lowest) {
  const i64 bits = integer_of_key(key, lowest);
  if (key == 0) return reinterpret<f64>(lowest ? u64(0x7FF) << 52 : u64(0xFFF) << 52);
  return reinterpret<f64>(bits < 0 ? bits ^ 0x7FFFFFFFFFFFFFFF : bits);
}

}  // namespace gcac::prelude
