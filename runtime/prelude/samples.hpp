#pragma once

// The samples of a picture, each the mean of a square of cells. The host and the GPU both compile this, and
// add in the same order.

#include "runtime/prelude/stored_cells.hpp"

namespace gcac::prelude {

enum class Coloring : i32 {
  Direct,   // The cell is a colour.
  Palette,  // The cell is one of a few states.
  Scale,    // The cell is a quantity; an array counts as the sum of its elements.
};

constexpr int palette_size = 16;
constexpr int sampling_threads = 128;

struct Sampling {
  StoredCells cells;
  i64 elements;
  i64 top;  // A row, counted through the slices.
  i32 left, width, height;
  i32 shrink;  // The side of a square. The last ones may be cut.
  i32 stride;  // Only every so many rows and columns of it count.
  i32 columns, rows;
  Coloring coloring;
  u32 palette[palette_size];
  f64* samples;
};

// An aggregate, since Clang 19 does not emit a constructor that only the clones of a function call.
struct Mean {
  i64 counted, reds, greens, blues;
  f64 quantities;

  // Rows and columns are those of `a.cells`.
  GCAC_INLINE void add(const Sampling& a, i64 first_row, i64 last_row, i32 first_x, i32 last_x) {
    if (a.cells.planes > 0 && a.cells.is_odd == 0 && a.stride == 1 && last_x - first_x > 4 &&
        a.coloring != Coloring::Direct)
      return add_words(a, first_row, last_row, first_x, last_x);
    GCAC_ROLLED
    for (i64 row = first_row; row < last_row; row += a.stride) {
      GCAC_ROLLED
      for (i32 x = first_x; x < last_x; x += a.stride) add_cell(a, row, x);
    }
  }

  // A quantity, or else a colour.
  GCAC_INLINE f64 sample(Coloring coloring) const {
    if (coloring == Coloring::Scale) return quantities / f64(counted);
    const i64 half = counted / 2;
    const auto level = [&](i64 sum) { return counted == 1 ? sum : i64(f64(sum + half) / f64(counted)); };
    return f64(level(reds) << 16 | level(greens) << 8 | level(blues));
  }

 private:
  GCAC_INLINE void add_color(u32 color, i64 count) {
    reds += count * (color >> 16 & 255);
    greens += count * (color >> 8 & 255);
    blues += count * (color & 255);
  }

  GCAC_INLINE void add_cell(const Sampling& a, i64 row, i32 x) {
    ++counted;
    GCAC_ROLLED
    for (i64 element = 0; element < a.elements; ++element) {
      const i64 value = a.cells.of_element(element).value(row, x);
      if (a.coloring == Coloring::Scale)
        quantities += a.cells.type.kind == 'f' ? real_in(value, a.cells.type) : f64(value);
      else
        add_color(a.coloring == Coloring::Palette ? a.palette[value] : u32(value), 1);
    }
  }

  // Counts 32 cells at once: those of each state, or the ones of each plane. Whole numbers add in any order.
  GCAC_INLINE void add_words(const Sampling& a, i64 first_row, i64 last_row, i32 first_x, i32 last_x) {
    const int planes = a.cells.planes;
    const i64 all = (last_row - first_row) * (last_x - first_x);
    counted += all;
    const auto count = [&](const StoredCells& cells, int first_plane, int last_plane, int state) {
      i64 found = 0;
      GCAC_ROLLED
      for (i32 start = first_x - first_x % packet_cells; start < last_x; start += packet_cells) {
        u32 inside[4];
        GCAC_UNROLL
        for (int k = 0; k < 4; ++k) inside[k] = cells_between(first_x - start, last_x - start, k);
        for (i64 row = first_row; row < last_row; ++row) {
          Quad<u32> matches = {{inside[0], inside[1], inside[2], inside[3]}};
          GCAC_ROLLED
          for (int plane = first_plane; plane < last_plane; ++plane) {
            const Quad<u32> packet = reinterpret_cast<Quad<u32>&>(cells.word_of(plane, row, start));
            GCAC_UNROLL
            for (int k = 0; k < 4; ++k)
              matches.cell[k] &= packet.cell[k] ^ (u32(state >> (plane - first_plane) & 1) - 1);
          }
          found += count_ones(u64(matches.cell[0]) << 32 | matches.cell[1]) +
                   count_ones(u64(matches.cell[2]) << 32 | matches.cell[3]);
        }
      }
      return found;
    };
    const bool is_palette = a.coloring == Coloring::Palette;
    i64 rest = all;
    const i64 counts = is_palette ? (1 << planes) - 1 : a.elements * planes;
    GCAC_ROLLED
    for (i64 n = 0; n < counts; ++n) {
      const int plane = is_palette ? 0 : int(n % planes), state = is_palette ? int(n + 1) : 1;
      const i64 found = count(a.cells.of_element(is_palette ? 0 : n / planes), plane,
                              is_palette ? planes : plane + 1, state);
      rest -= found;
      if (is_palette)
        add_color(a.palette[state], found);
      else
        quantities +=
            f64(found) * f64(i64(1) << plane) * (a.cells.is_signed != 0 && plane + 1 == planes ? -1 : 1);
    }
    if (is_palette) add_color(a.palette[0], rest);
  }
};

GCAC_INLINE void take_sample(const Sampling& a, i32 column, i32 row) {
  const i64 x = i64(column) * a.shrink, y = i64(row) * a.shrink;
  Mean mean = {};
  mean.add(a, a.top + y, a.top + minimum<i64>(y + a.shrink, a.height), i32(a.left + x),
           i32(a.left + minimum<i64>(x + a.shrink, a.width)));
  a.samples[i64(row) * a.columns + column] = mean.sample(a.coloring);
}

}  // namespace gcac::prelude
