#pragma once

// The general strategy on a GPU, for a rule whose fields are all single bytes. A thread takes a group of 16
// cells, so that its accesses are 16 bytes wide, and computes what it can on the four bytes of a word at
// once. Its rule has only `grid`, `reach`, a `width` of 16, and a `store` that does all the work.

#include "runtime/prelude/cells_cuda.hpp"

namespace gcac::prelude {

// Sums and multiples of these words need no function, as long as each byte of the result fits.
GCAC_INLINE u32 repeated(u32 byte) { return byte * 0x01010101; }
GCAC_INLINE i32 byte_of(u32 bytes, int k) { return i32(__byte_perm(bytes, 0, 0x4440 + k)); }
// Byte k of `low`, plus 256 times that of `high`, which is below 128, so that its sign gives zeros.
GCAC_INLINE i32 pair_of(u32 low, u32 high, int k) {
#ifdef __CUDA_ARCH__
  u32 pair = 0;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(pair) : "r"(low), "r"(high), "r"(0xCC40 + 0x1111 * k));
  return i32(pair);
#else
  return byte_of(low, k) + 256 * byte_of(high, k);
#endif
}
GCAC_INLINE u32 bytes_shifted_right(u32 bytes, int count) { return bytes >> count & repeated(0xFF >> count); }
GCAC_INLINE u32 bytes_chosen(u32 conditions, u32 yes, u32 no) {
  const u32 mask = conditions * 0xFF;
  return (yes & mask) | (no & ~mask);
}
// Comparisons take bytes below 128, and use the top bits for the borrows.
GCAC_INLINE u32 bytes_less(u32 a, u32 b) { return (b + repeated(127) - a) >> 7 & repeated(1); }
GCAC_INLINE u32 bytes_at_most(u32 a, u32 b) { return (b + repeated(128) - a) >> 7 & repeated(1); }

template <class Rule>
requires(Rule::width == group_cells) struct Cells<Rule> {
  i32 x, y, z;
  i64 row;
  i32 count;  // Inside the grid.
  bool is_inner;

  template <class Arguments>
  GCAC_INLINE Cells(const Arguments& a, const RowOf<Rule>& line, i32 column)
      : x(column * group_cells),
        y(line.y),
        z(line.z),
        row(line.row),
        count(minimum(Rule::grid(a).width - x, group_cells)),
        is_inner(x >= line.inner_first && x + group_cells <= line.inner_last) {}
};

// A group's cells in some row, with a quad on each side.
struct Window {
  u32 words[6];

  // The cells that lie `dx` further along x than the group's quad `q`.
  GCAC_INLINE u32 quad(int q, int dx) const {
    const int first = 4 * (q + 1) + dx;
    return first % 4 == 0 ? words[first / 4]
                          : __funnelshift_r(words[first / 4], words[first / 4 + 1], 8 * (first % 4));
  }

  // The same for a choice of two offsets on one side, in one instruction.
  GCAC_INLINE u32 quad(int q, bool is_first, int first, int second) const {
    const int word = q + (first + second > 0 ? 1 : 0);
    return __funnelshift_rc(words[word], words[word + 1],
                            8 * ((is_first ? first : second) + 4 * (q + 1 - word)));
  }

  // Where a row ends inside the group, the cells on its east move up to there, and zeros follow.
  GCAC_INLINE void end_after(i32 count) {
    const u64 east = words[5];
    GCAC_UNROLL
    for (int q = 0; q < 5; ++q) {
      const i32 own = count - 4 * q;
      if (own < 4)
        words[q + 1] = own <= -4 ? 0
                                 : u32(east << 32 >> (32 - 8 * own)) |
                                       (words[q + 1] & ((1U << 8 * maximum(own, 0)) - 1));
    }
  }
};

template <int west, int east, class G, class At>
GCAC_INLINE Window window_at_edge(const u8* cells, const G& grid, const At& at, u8 outside) {
  const auto cell = [&](i32 x) { return u32(grid.holds(x, 0, 0) ? cells[bound<0>(grid, x)] : outside); };
  Window window = {};
  GCAC_UNROLL
  for (int n = 0; n < west; ++n) window.words[0] |= cell(at.x - 1 - n) << 8 * (3 - n);
  GCAC_UNROLL
  for (int n = 0; n < east; ++n) window.words[5] |= cell(at.x + at.count + n) << 8 * n;
  GCAC_UNROLL
  for (int q = 0; q < 4; ++q)
    if (4 * q < at.count) window.words[q + 1] = reinterpret_cast<const u32*>(cells + at.x)[q];
  if (at.count < group_cells) window.end_after(at.count);
  return window;
}

template <int west, int east, int dy, int dz, class G, class At>
GCAC_INLINE Window read_window(const Array<u8>& field, const G& grid, const At& at, int element,
                               u8 outside = 0) {
  if (at.is_inner) {
    const u32* const words =
        reinterpret_cast<const u32*>(field.data + field.index(grid, element, at.row, at.x)) +
        (dy + i64(dz) * grid.height) * grid.quads;
    const Quad<u32> own = *reinterpret_cast<const Quad<u32>*>(words);
    return {{west > 0 ? words[-1] : 0, own.cell[0], own.cell[1], own.cell[2], own.cell[3],
             east > 0 ? words[4] : 0}};
  }
  const i32 y = dy != 0 ? bound<1>(grid, at.y + dy) : at.y, z = dz != 0 ? bound<2>(grid, at.z + dz) : at.z;
  if (grid.holds(0, y, z))
    return window_at_edge<west, east>(field.data + field.index(grid, element, grid.row_of(y, z), 0), grid, at,
                                      outside);
  Window window;
  for (u32& word : window.words) word = repeated(outside);
  return window;
}

template <class At>
GCAC_INLINE void store_group(const Array<u8>& field, const Shape& shape, const At& at, int element,
                             const Quad<u32>& quads) {
  u8* const cells = field.data + field.index(shape, element, at.row, at.x);
  if (at.count == group_cells) {
    *reinterpret_cast<Quad<u32>*>(cells) = quads;
    return;
  }
  GCAC_UNROLL
  for (int q = 0; q < 4; ++q)
    if (4 * q < at.count) reinterpret_cast<u32*>(cells)[q] = quads.cell[q];
}

// The first digits of each cell's draw. A call's word k serves cell k of every quad, so no transposing is
// needed.
template <int Count, class At>
GCAC_INLINE Quad<u32> draw_for_group(i64 stream, const At& at) {
  Quad<u32> numbers = {};
  GCAC_UNROLL
  for (int digit = 0; digit < Count; ++digit) {
    const Block block = digits_of_packet(stream, at.x / packet_cells, at.y, at.z, digit);
    const auto pair = [&](int k) {
      return __byte_perm(block.word[k] >> at.x / 4 % 32, block.word[k + 1] >> at.x / 4 % 32, 0x40);
    };
    const u32 digits = __byte_perm(pair(0), pair(2), 0x5410);
    GCAC_UNROLL
    for (int q = 0; q < 4; ++q) numbers.cell[q] = 2 * numbers.cell[q] + (digits >> q & repeated(1));
  }
  return numbers;
}

}  // namespace gcac::prelude
