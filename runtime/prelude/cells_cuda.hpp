#pragma once

// The general strategy on a GPU. Where lanes work together, a warp has one packet and lane l its quad l.
// Besides what cells.hpp lists, a rule has
//   reach                how far its near links go along each axis
//   width                the cells that a thread takes: 1 or 4
//   Quads                a RowQuads for each row that it reads
//   cell(a, at, quads)   the cell's new values, or its term of a fold
//   store(a, cells)      where the new values go

#include "runtime/prelude/cells.hpp"

namespace gcac::prelude {

constexpr u32 all_lanes = 0xFFFFFFFF;

// No near link of an Inner cell leaves the grid. An InnerQuad cell is also cell `k` of a quad, for a k that
// the compiler knows, so that four cells' loads become one.
enum class Place { Edge, Inner, InnerQuad };

template <Place place, int Draws>
struct Site {
  static constexpr bool is_inner = place != Place::Edge;
  i32 x, y, z;
  i64 row;
  i32 column, k;
  u32 digits[Draws + 1];
};

// A quad that the kernel does not write, in one load. NVRTC would load each cell of it apart.
template <class T>
GCAC_INLINE Quad<T> load_whole(const Quad<T>& quad) {
#ifdef GCAC_BATCH
  return quad;
#else
  u32 words[sizeof(T)];
  if constexpr (sizeof(T) == 1) asm("ld.global.nc.b32 %0, [%1];" : "=r"(words[0]) : "l"(&quad));
  if constexpr (sizeof(T) == 2)
    asm("ld.global.nc.v2.b32 {%0, %1}, [%2];" : "=r"(words[0]), "=r"(words[1]) : "l"(&quad));
  GCAC_UNROLL
  for (int n = 0; n + 4 <= int(sizeof(T)); n += 4)
    asm("ld.global.nc.v4.b32 {%0, %1, %2, %3}, [%4];"
        : "=r"(words[n]), "=r"(words[n + 1]), "=r"(words[n + 2]), "=r"(words[n + 3])
        : "l"(reinterpret_cast<const u32*>(&quad) + n));
  Quad<T> cells;
  memcpy(&cells, words, sizeof cells);
  return cells;
#endif
}

// The quads of one row that a thread's cells read, from `west` to `east` of its own. Each is loaded at its
// first use, which the compiler knows once the cells are unrolled.
template <class T, int west, int east>
struct RowQuads {
  // In a loop or a branch it may not know. If a quad then has no value on some path, ptxas 13.0 mixes up its
  // loads.
  Quad<T> quads[east - west + 1] = {};
  bool is_loaded[east - west + 1] = {};

  GCAC_INLINE T cell(const Quad<T>* own, int offset) {
    const int n = (offset >> 2) - west;
    if (!is_loaded[n]) quads[n] = load_whole(own[offset >> 2]);
    is_loaded[n] = true;
    return quads[n].cell[offset & 3];
  }
};

// For a field that is on planes or written in place, and for a link that goes far.
struct NoQuads {};

// As bound(), from a position in the grid. Short links wrap a cell at a time, which takes no branch, so that
// they share the work and their loads go out together.
template <int axis, int offset, class G>
GCAC_INLINE i32 beside(const G& grid, i32 position) {
  if constexpr (offset == 0) {
    return position;
  } else if constexpr (G::along(axis) != Boundary::Wrap || offset < -4 || offset > 4) {
    return bound<axis>(grid, position + offset);
  } else if constexpr (offset > 0) {
    const i32 next = beside<axis, offset - 1>(grid, position) + 1;
    return next == grid.extent(axis) ? 0 : next;
  } else {
    const i32 nearer = beside<axis, offset + 1>(grid, position);
    return (nearer == 0 ? grid.extent(axis) : nearer) - 1;
  }
}

// Keeps NVRTC from taking an address apart, and multiplying the number of each row anew.
template <class T>
GCAC_INLINE T opaque(T value) {
#if defined(__CUDA_ARCH__) && !defined(GCAC_BATCH)
  asm("" : "+l"(value));
#endif
  return value;
}

// A neighbour's address is the cell's own plus a few strides.
template <int dx, int dy, int dz, class T>
GCAC_INLINE T& cell_beside(const Array<T>& field, const Shape& shape, int element, i64 row, i32 x) {
  constexpr i64 quad_bytes = quad_cells * sizeof(T);
  const i64 row_bytes = shape.quads * quad_bytes;
  char* const own = opaque(reinterpret_cast<char*>(field.data + field.index(shape, 0, row, x)));
  char* cell = opaque(own + dz * opaque(row_bytes * shape.height) + dy * opaque(row_bytes));
  cell += element * opaque(shape.array_quads * quad_bytes);
#if defined(__CUDA_ARCH__) && !defined(GCAC_BATCH)
  __builtin_assume(__isGlobal(cell));
#endif
  return reinterpret_cast<T*>(cell)[dx];
}

template <int dx, int dy, int dz, class Field, class G, Place place, int Draws, class Quads>
GCAC_INLINE typename Field::Cell read_near(const Field& field, const G& grid, const Site<place, Draws>& at,
                                           Quads&& quads, int element, typename Field::Cell outside = 0) {
  const i64 rows = dy + i64(dz) * grid.height;
  if constexpr (place == Place::Edge && (dx != 0 || dy != 0 || dz != 0)) {
    return read(field, grid, element, beside<0, dx>(grid, at.x), beside<1, dy>(grid, at.y),
                beside<2, dz>(grid, at.z), outside);
  } else if constexpr (place == Place::InnerQuad && requires { field.quad(grid, 0, 0, 0); }) {
    const auto* const own = &field.quad(grid, element, at.row, at.column) + rows * grid.quads;
    const bool is_lone = (dx == 1 || dx == -1) && (at.k + dx) >> 2 != 0;
    if constexpr (requires { quads.is_loaded; })
      if (!is_lone) return quads.cell(own, at.k + dx);
    return own[(at.k + dx) >> 2].cell[(at.k + dx) & 3];
  } else if constexpr (requires { field.index(grid, 0, 0, 0); }) {
    return cell_beside<dx, dy, dz>(field, grid, element, at.row, at.x);
  } else {
    return field.get(grid, element, at.row + rows, at.x + dx);
  }
}

// One row, with what its cells share.
template <class Rule>
struct RowOf {
  i32 y = 0, z = 0;
  i64 row;
  i32 inner_first = 0, inner_last = 0;  // The cells between are Inner.

  template <class G>
  GCAC_INLINE RowOf(const G& grid, i64 index) : row(index) {
    if (G::rank == 3) z = i32(row / grid.height);
    if (G::rank >= 2) y = i32(row - i64(z) * grid.height);
    constexpr i32 x_reach = Rule::reach[0], y_reach = Rule::reach[1], z_reach = Rule::reach[2];
    if (y >= y_reach && y < grid.height - y_reach && z >= z_reach && z < grid.depth - z_reach)
      inner_first = x_reach, inner_last = grid.width - x_reach;
  }
};

// Lane g draws digit g of the packet. Transposing each word then gives every lane all digits of its own
// cells.
GCAC_INLINE void draw_for_warp(i64 stream, i32 packet, i32 y, i32 z, u32 (&digits)[4]) {
  const u32 lane = threadIdx.x % 32;
  const Block block = digits_of_packet(stream, packet, y, z, 31 - lane);
  GCAC_UNROLL
  for (int k = 0; k < 4; ++k) {
    u32 word = block.word[k], low = 0x0000FFFF;
    GCAC_UNROLL
    for (u32 half = 16; half != 0; half /= 2, low ^= low << half) {
      const u32 other = __shfl_xor_sync(all_lanes, word, half), own = lane & half ? ~low : low;
      word = (word & own) | (__funnelshift_l(other, other, lane & half ? 32 - half : half) & ~own);
    }
    digits[k] = word;
  }
}

// Draws of a few digits need no transposing, and share one call, in which each lane draws one digit of one.
template <class Rule, class Arguments>
GCAC_INLINE void draw_few_digits(const Arguments& a, i32 packet, i32 y, i32 z,
                                 u32 (&digits)[Rule::draws + 1][4]) {
  const u32 lane = threadIdx.x % 32;
  const Block block =
      digits_of_packet(Rule::stream(a, lane / Rule::digits), packet, y, z, lane % Rule::digits);
  GCAC_UNROLL
  for (int from = 0; from < Rule::draws * Rule::digits; ++from) {
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k)
      digits[from / Rule::digits][k] |= (__shfl_sync(all_lanes, block.word[k], from) >> lane & 1)
                                        << (31 - from % Rule::digits);
  }
}

// A quad's cells go through Philox side by side, so that each round's key is made once.
GCAC_INLINE void draw_words_of_quad(i64 stream, i32 column, i32 y, i32 z, u32 (&low)[4], u32 (&high)[4]) {
  Block blocks[4];
  GCAC_UNROLL
  for (int k = 0; k < 4; ++k) blocks[k] = {{u32(4 * column + k), u32(y), u32(z), words_call}};
  GCAC_UNROLL
  for (int round = 0; round < 10; ++round) {
    GCAC_UNROLL
    for (Block& block : blocks) block = philox_round(stream, round, block);
  }
  GCAC_UNROLL
  for (int k = 0; k < 4; ++k) low[k] = blocks[k].word[0], high[k] = blocks[k].word[1];
}

template <class Rule, class Arguments>
GCAC_INLINE void draw_shared(const Arguments& a, int n, i32 column, i32 y, i32 z, u32 (&digits)[4]) {
  const i64 stream = Rule::stream(a, n), bound = Rule::operand(a, n);
  if (Rule::use(n) != Use::Below) return draw_for_warp(stream, column / 32, y, z, digits);
  if (!is_few(bound)) return;
  draw_for_warp(stream, column / 32, y, z, digits);
  GCAC_UNROLL
  for (int k = 0; k < 4; ++k)
    digits[k] = is_near_carry(digits[k], u32(bound))
                    ? u32(called<draw_below>(stream, 4 * column + k, y, z, bound))
                    : __umulhi(digits[k], u32(bound));
}

// Whether shared draw n is below a threshold. Once in 2^32 times, later digits may decide.
template <int n, Place place, int Draws>
GCAC_INLINE bool is_below(const Site<place, Draws>& at, i64 stream, i64 threshold) {
  const u32 first = u32(threshold >> 32);
  if (at.digits[n] != first) return at.digits[n] < first;
  return threshold == certain ||
         (u32(threshold) != 0 && called<draw_chance>(stream, at.x, at.y, at.z, threshold));
}

// As moderate_square_root.
GCAC_INLINE f32 moderate_quotient(f32 a, f32 b) {
  f32 inverse = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(b));
  inverse = fused(inverse, fused(-b, inverse, 1.0f), inverse);
  const f32 rough = a * inverse;
  return fused(fused(-b, rough, a), inverse, rough);
}

// Whether the operands of those two were all in their range. A NaN goes unnoticed, and gives NaN.
class Magnitudes {
 public:
  GCAC_INLINE void note(f32 a) {
    least_ = fminf(least_, absolute(a));
    greatest_ = fmaxf(greatest_, absolute(a));
  }
  GCAC_INLINE bool are_moderate() const { return least_ >= 0x1p-60f && greatest_ <= 0x1p60f; }

 private:
  f32 least_ = 1, greatest_ = 1;
};

// The cells of one thread, and their results.
template <class Rule>
struct Cells {
  using Result = typename Rule::Result;
  static constexpr int width = Rule::width;
  Result results[width] = {};
  i64 row;
  i32 column;
  i32 count;  // Inside the grid.

  template <class Arguments>
  GCAC_INLINE Cells(const Arguments& a, const RowOf<Rule>& line, i32 at) : row(line.row), column(at) {
    u32 digits[Rule::draws + 1][4] = {};
    if constexpr (Rule::digits > 0 && Rule::digits <= 4 && Rule::draws * Rule::digits <= 32) {
      draw_few_digits<Rule>(a, column / 32, line.y, line.z, digits);
    } else {
      GCAC_UNROLL
      for (int n = 0; n < Rule::draws; ++n) {
        if (Rule::use(n) == Use::LowWords)
          draw_words_of_quad(Rule::stream(a, n), column, line.y, line.z, digits[n], digits[n + 1]);
        else if (Rule::use(n) != Use::HighWords)
          draw_shared<Rule>(a, n, column, line.y, line.z, digits[n]);
      }
    }
    typename Rule::Quads quads;
    // To shift the digits down, and not index them, keeps them in registers.
    const auto compute = [&](auto site, int k) {
      site = {column * width + k, line.y, line.z, row, column, k};
      GCAC_UNROLL
      for (int n = 0; n < Rule::draws; ++n) {
        site.digits[n] = digits[n][0];
        GCAC_UNROLL
        for (int next = 1; next < 4; ++next) digits[n][next - 1] = digits[n][next];
      }
      return Rule::cell(a, site, quads);
    };
    count = minimum(Rule::grid(a).width - column * width, width);
    // For a single cell the inner and border forms cost about the same, so a warp with any border cell takes
    // only that form.
    const i32 first = width == 1 ? column & ~31 : column * width, last = first + (width == 1 ? 32 : width);
    if (first >= line.inner_first && last <= line.inner_last) {
      GCAC_UNROLL
      for (int k = 0; k < width; ++k)
        results[k] = compute(Site < width == 4 ? Place::InnerQuad : Place::Inner, Rule::draws > (), k);
      return;
    }
    // Rare, so it is not unrolled. To shift the results down, and not index them, keeps them in registers.
    GCAC_ROLLED
    for (int k = 0; k < width; ++k) {
      GCAC_UNROLL
      for (int n = 1; n < width; ++n) results[n - 1] = results[n];
      if (k < count) results[width - 1] = compute(Site<Place::Edge, Rule::draws>(), k);
    }
  }

  template <class T, class Get>
  GCAC_INLINE void store(const Array<T>& field, const Shape& shape, int element, Get get) const {
    if (count <= 0) return;
    if constexpr (width == 1)
      cell_beside<0, 0, 0>(field, shape, element, row, column) = T(get(results[0]));
    else
      field.quad(shape, element, row,
                 column) = {{T(get(results[0])), T(get(results[1])), T(get(results[2])), T(get(results[3]))}};
  }

  template <int Bits, bool Signed, class Get>
  GCAC_INLINE void store(const Planes<Bits, Signed>& field, const Shape& shape, int element, Get get) const {
    GCAC_UNROLL
    for (int bit = 0; bit < Bits; ++bit) {
      Quad<u32> packet;
      GCAC_UNROLL
      for (int k = 0; k < 4; ++k) packet.cell[k] = __ballot_sync(all_lanes, i32(get(results[k])) >> bit & 1);
      if (column % 32 == 0 && count > 0) field.packet(shape, element * Bits + bit, row, column / 32) = packet;
    }
  }
};

GCAC_INLINE i64 row_of_thread(const Part& part) {
  return part.first_row + (i64(blockIdx.z) * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y;
}

template <class Rule, class Arguments>
GCAC_INLINE void update_cells(const Arguments& a, Share /*share*/) {
  const Part part(Rule::grid(a), a.job);
  const i64 row = row_of_thread(part);
  if (row >= part.last_row) return;
  const i32 column = part.first_packet * (packet_cells / Rule::width) + blockIdx.x * blockDim.x + threadIdx.x;
  Rule::store(a, Cells<Rule>(a, RowOf<Rule>(Rule::grid(a), row), column));
}

GCAC_INLINE f64 pairwise_over_warp(f64 term) {
  GCAC_UNROLL
  for (int distance = 1; distance < 32; distance *= 2) term += __shfl_xor_sync(all_lanes, term, distance);
  return term;
}

// -0 stands for the cells beyond the row, since adding it changes nothing.
template <class Rule>
GCAC_INLINE f64 sum_of_packet(const Cells<Rule>& cells) {
  const auto term = [&](int k) { return k < cells.count ? cells.results[k] : -0.0; };
  return pairwise_over_warp((term(0) + term(1)) + (term(2) + term(3)));
}

template <Fold kind, class Rule>
GCAC_INLINE u64 fold_quad(u64 total, const Cells<Rule>& cells) {
  GCAC_UNROLL
  for (int k = 0; k < 4; ++k)
    total = fold_join<kind>(total, k < cells.count ? fold_term<kind>(cells.results[k]) : 0);
  return total;
}

// A warp reduces in one instruction from sm_80 on. ptxas 12.0 can lose the result, if it is half of a u64.
#if !defined(__CUDA_ARCH__) || (__CUDA_ARCH__ >= 800 && __CUDACC_VER_MAJOR__ >= 13)
#define GCAC_WARP_REDUCES
#endif

// No reduction may stand under a condition: ptxas 13.0 can give it the wrong predicate.
template <Fold kind>
GCAC_INLINE u64 fold_over_warp(u64 total) {
#ifdef GCAC_WARP_REDUCES
  if constexpr (kind == Fold::Sum) {
    const auto part = [&](int shift) {
      return u64(__reduce_add_sync(all_lanes, u32(total >> shift) & 0xFFFFFF)) << shift;
    };
    return part(0) + part(24) + part(48);
  } else {
    const u32 high = __reduce_max_sync(all_lanes, u32(total >> 32));
    return u64(high) << 32 | __reduce_max_sync(all_lanes, total >> 32 == high ? u32(total) : 0);
  }
#else
  GCAC_UNROLL
  for (int distance = 1; distance < 32; distance *= 2)
    total = fold_join<kind>(total, __shfl_xor_sync(all_lanes, total, distance));
  return total;
#endif
}

template <Fold kind>
GCAC_INLINE void fold_into(u64* result, u64 total) {
  total = fold_over_warp<kind>(total);
  if (threadIdx.x % 32 != 0 || total == 0) return;
  if (kind == Fold::Sum)
    atomicAdd(result, total);
  else
    atomicMax(result, total);
}

// A warp takes one chunk of one row. A real sum leaves a total for each chunk, as the order matters.
template <class Rule, Fold kind, class Arguments>
GCAC_INLINE void fold_cells_of(const Arguments& a, Share /*share*/) {
  const auto& grid = Rule::grid(a);
  const Part part(grid, a.job);
  const i64 row = row_of_thread(part);
  if (row >= part.last_row) return;
  const RowOf<Rule> line(grid, row);
  const i32 first_packet = part.first_packet + blockIdx.x * (fold_cells / packet_cells),
            packets = minimum(grid.packets - first_packet, fold_cells / packet_cells);
  u64 total = 0;
  f64 packet_total = -0.0;
  for (i32 packet = 0; packet < packets; ++packet) {
    const Cells<Rule> cells(a, line, (first_packet + packet) * 32 + threadIdx.x);
    if constexpr (kind == Fold::RealSum) {
      const f64 sum = sum_of_packet(cells);
      if (i32(threadIdx.x) == packet) packet_total = sum;
    } else {
      total = fold_quad<kind>(total, cells);
    }
  }
  if constexpr (kind == Fold::RealSum) {
    const f64 sum = pairwise_over_warp(packet_total);
    if (threadIdx.x == 0)
      a.job.results[(row - part.first_row) * part.chunks + blockIdx.x] = reinterpret<u64>(sum);
  } else {
    fold_into<kind>(a.job.results, total);
  }
}

// A fold of planes, a word at a time. A warp takes up to 1024 packets of one row.
template <class Rule, Fold kind, class Arguments>
GCAC_INLINE void fold_packets_of(const Arguments& a, Share /*share*/) {
  const Part part(Rule::grid(a), a.job);
  const i64 row = row_of_thread(part);
  if (row >= part.last_row) return;
  const i32 first = part.first_packet + blockIdx.x * 1024, last = minimum(first + 1024, part.last_packet);
  u64 total = 0;
  for (i32 column = first + threadIdx.x; column < last; column += 32)
    total = fold_join<kind>(total, fold_packet<Rule, kind>(a, row, column));
  fold_into<kind>(a.job.results, total);
}

}  // namespace gcac::prelude
