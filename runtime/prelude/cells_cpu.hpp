#pragma once

// The loops of cells.hpp on a CPU. A thread takes chunks of rows, and the compiler vectorises their inner
// cells. A rule also has
//   has_moving_links   whether it asks At::is_inner, which then must hold for y and z too
//   block              the cells that fill a cache line, or 1 if computing a cell twice would change it twice
//   is_independent     whether no cell writes memory that another uses, not even on the stack
//   stores_planes      whether any field that it writes is on bit planes

#include "runtime/prelude/cells.hpp"
#include "runtime/prelude/vectors_cpu.hpp"

#ifdef __clang__
#define GCAC_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define GCAC_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace gcac::prelude {

GCAC_INLINE RoundKeys keys_of(i64 stream) {
  RoundKeys keys;
  for (int n = 0; n < 20; ++n) keys.words[n / 2][n % 2] = round_key(stream, n / 2, n % 2);
  return keys;
}

// The first `count` digits of every cell of own_lanes / 4 runs. A call gives one digit of a run's cells, so
// the 32 calls of each run are transposed.
GCAC_OUT_OF_LINE void draw_for_runs(i64 stream, i32 first_run, i32 y, i32 z, int count, u32* digits) {
  const RoundKeys keys = keys_of(stream);
  Word rows[32] = {};
  GCAC_ROLLED
  for (int digit = 0; digit < count; digit += 4) {
    Word words[4];
    digits_of_lanes(keys, first_run + lane_numbers() / 4, y, z, digit + 3 - lane_numbers() % 4, words);
    transpose(words, &rows[28 - digit]);
  }
  u32 low = 0x0000FFFF;
  GCAC_UNROLL
  for (int half = 16; half != 0; half /= 2, low ^= low << half)
    for (int pair = 0; pair < 16; ++pair) {
      const int row = pair + (pair & -half);
      const Word exchanged = ((rows[row] >> half) ^ rows[row + half]) & low;
      rows[row] ^= exchanged << half;
      rows[row + half] ^= exchanged;
    }
  for (int row = 0; row < 32; ++row)
    for (int run = 0; run < own_lanes / 4; ++run) {
      const Run cells = run_in(rows[row], run);
      __builtin_memcpy(&digits[run * run_cells + 4 * row], &cells, sizeof cells);
    }
}

// For a threshold that all cells share, a dozen digits settle which side each is on. The cells of own_lanes
// runs get the lowest number if they are below it, and otherwise the highest.
GCAC_OUT_OF_LINE void draw_against(i64 stream, i32 first_run, i32 y, i32 z, u64 threshold, u32* digits) {
  const RoundKeys keys = keys_of(stream);
  Word open[4], not_below[4], runs[4];
  for (int k = 0; k < 4; ++k) open[k] = not_below[k] = i64(threshold) == certain ? Word() : ~Word();
  for (u32 digit = 0; threshold != 0 && any_bit(open[0] | open[1] | open[2] | open[3]);
       ++digit, threshold <<= 1) {
    const u32 wanted = u32(i64(threshold) >> 63);
    Word drawn[4];
    digits_of_lanes(keys, first_run + lane_numbers(), y, z, Word() + digit, drawn);
    for (int k = 0; k < 4; ++k) {
      not_below[k] &= ~(open[k] & wanted & ~drawn[k]);
      open[k] &= ~(drawn[k] ^ wanted);
    }
  }
  transpose(not_below, runs);
  for (int run = 0; run < own_lanes; ++run) {
    const Run words = run_in(runs[run % 4], run / 4);
    GCAC_UNROLL
    for (int bit = 0; bit < 32; ++bit) {
      const auto cells = reinterpret<i32 __attribute__((vector_size(16)))>(words << (31 - bit)) >> 31;
      __builtin_memcpy(&digits[run * run_cells + 4 * bit], &cells, sizeof cells);
    }
  }
}

// Only extreme digits can tie with a threshold that has more than 32, so only their cells get the next 32.
GCAC_OUT_OF_LINE void draw_tails(i64 stream, i32 first, i32 y, i32 z, i32 count, const u32* digits,
                                 u32* tails) {
  u32 extremes = 0;
  for (i32 n = 0; n < count; ++n) tails[n] = 0, extremes += is_extreme(digits[n]);
  GCAC_ROLLED
  for (i32 n = 0; extremes > 0; ++n)
    if (is_extreme(digits[n])) tails[n] = u32(draw_digits(stream, first + n, y, z, 64)), --extremes;
}

// Turns each cell's 32 digits into its choice among `bound`.
GCAC_OUT_OF_LINE void choose_below(i64 stream, i32 first, i32 y, i32 z, i32 count, u32 bound, u32* digits) {
  u32 doubts = 0;
  for (i32 n = 0; n < count; ++n) {
    doubts += is_near_carry(digits[n], bound);
    digits[n] = u32(u64(digits[n]) * bound >> 32);
  }
  GCAC_ROLLED
  for (i32 n = 0; doubts > 0 && n < count; ++n)
    digits[n] = u32(called<draw_below>(stream, first + n, y, z, bound));
}

// Shared draw n, for `count` cells from `first`, where a run starts.
template <class Rule, class Arguments>
GCAC_INLINE void draw_shared(const Arguments& a, int n, i32 first, i32 y, i32 z, i32 count, u32* digits,
                             u32* tails) {
  const i64 stream = Rule::stream(a, n), operand = Rule::operand(a, n);
  const Use use = Rule::use(n);
  if (use == Use::Below && !is_few(operand)) return void(__builtin_memset(digits, 0, count * sizeof *digits));
  for (i32 done = 0; done < count; done += run_cells * own_lanes / (use == Use::OneChance ? 1 : 4)) {
    const i32 run = (first + done) / run_cells;
    if (use == Use::OneChance)
      draw_against(stream, run, y, z, operand, &digits[done]);
    else
      draw_for_runs(stream, run, y, z, use == Use::Digits ? Rule::digits : 32, &digits[done]);
  }
  if (use == Use::Chances) draw_tails(stream, first, y, z, count, digits, tails);
  if (use == Use::Below) choose_below(stream, first, y, z, count, u32(operand), digits);
}

// A selection that never becomes a branch. The compiler would move loads into one, and then not vectorise.
template <class T>
GCAC_INLINE T blend(bool condition, T yes, T no) {
  if constexpr (T(0.5) == T(0) || T(0.5) == T(1)) {
    return T(no ^ ((yes ^ no) & -decltype(+yes)(condition)));
  } else if constexpr (sizeof(T) == sizeof(u32)) {
    return reinterpret<T>(blend(condition, reinterpret<u32>(yes), reinterpret<u32>(no)));
  } else {
    return reinterpret<T>(blend(condition, reinterpret<u64>(yes), reinterpret<u64>(no)));
  }
}

// Where a position leads along an axis. Beyond a `fixed` boundary, to some cell that may be read and ignored.
template <int axis, class G>
GCAC_INLINE i32 readable(const G& grid, i32 position) {
  const i32 extent = axis == 0 ? grid.width : axis == 1 ? grid.height : grid.depth;
  return u32(position) < u32(extent) ? position : clamp_index(bound<axis>(grid, position), extent);
}

// A row that knows where its near links lead along y and z. So one vector loop serves the rows at a boundary
// too.
template <class Rule>
struct Line : RowOf<Rule> {
  static constexpr int y_reach = Rule::reach[1], z_reach = Rule::reach[2];
  i32 ys[2 * y_reach + 1], zs[2 * z_reach + 1];

  template <class G>
  GCAC_INLINE Line(const G& grid, i64 index) : RowOf<Rule>(grid, index) {
    for (int dy = -y_reach; dy <= y_reach; ++dy) ys[y_reach + dy] = readable<1>(grid, this->y + dy);
    for (int dz = -z_reach; dz <= z_reach; ++dz) zs[z_reach + dz] = readable<2>(grid, this->z + dz);
    if (!Rule::has_moving_links)
      this->inner_first = Rule::reach[0], this->inner_last = grid.width - Rule::reach[0];
  }
};

template <class Rule, bool Inner>
struct LineSite {
  static constexpr bool is_inner = Inner;
  const Line<Rule>& line;
  i32 x, y, z;
  i64 row;
  u32 digits[Rule::draws + 1], tails[Rule::draws + 1];
};

// Whether shared draw n is below a threshold.
template <int n, class Rule, bool Inner>
GCAC_INLINE bool is_below(const LineSite<Rule, Inner>& at, i64 /*stream*/, i64 threshold) {
  if (Rule::use(n) == Use::OneChance) return at.digits[n] == 0;
  const u32 first = u32(threshold >> 32), rest = u32(threshold);
  return (at.digits[n] < first) |
         ((at.digits[n] == first) & ((at.tails[n] < rest) | ((first & rest) == u32(certain))));
}

template <int dx, int dy, int dz, class Field, class G, class Rule, bool Inner>
GCAC_INLINE typename Field::Cell read_near(const Field& field, const G& grid, const LineSite<Rule, Inner>& at,
                                           int element, typename Field::Cell outside = 0) {
  constexpr bool may_cross = !Inner && dx != 0;
  const i64 row = grid.row_of(at.line.ys[Rule::reach[1] + dy], at.line.zs[Rule::reach[2] + dz]);
  const auto value = field.get(grid, element, row, may_cross ? readable<0>(grid, at.x + dx) : at.x + dx);
  if (!may_cross && dy == 0 && dz == 0) return value;
  return blend(grid.holds(may_cross ? at.x + dx : 0, at.y + dy, at.z + dz), value, outside);
}

// One cell and its result.
template <class Result>
struct Cell {
  Result result;
  i64 row;
  i32 x;

  template <class T, class Get>
  GCAC_INLINE void store(const Array<T>& field, const Shape& shape, int element, Get get) const {
    field.data[field.index(shape, element, row, x)] = T(get(result));
  }

  template <int Bits, bool Signed, class Get>
  GCAC_INLINE void store(const Planes<Bits, Signed>& field, const Shape& shape, int element, Get get) const {
    for (int bit = 0; bit < Bits; ++bit) {
      u32& word = field.run(shape, element * Bits + bit, row, x >> 7).cell[x & 3];
      word = (word & ~(u32(1) << (x >> 2 & 31))) | (u32(get(result)) >> bit & 1) << (x >> 2 & 31);
    }
  }
};

GCAC_OUT_OF_LINE Quad<u32> plane_of(const u32* values, int bit) {
  Word gathered = {};
  GCAC_UNROLL
  for (int cell = 0; cell < run_cells; cell += own_lanes)
    gathered |= (word_of(&values[cell]) >> bit & 1) << cell / 4;
  gathered <<= lane_numbers() / 4;
  Run run = {};
  for (int n = 0; n < own_lanes / 4; ++n) run |= run_in(gathered, n);
  return reinterpret<Quad<u32>>(run);
}

// The results of the cells from `first`, where a run starts, up to `last`. Planes take them a run at a time.
template <class Result>
struct Cells {
  const Result* results;
  i64 row;
  i32 first, last;

  template <class T, class Get>
  GCAC_INLINE void store(const Array<T>& field, const Shape& shape, int element, Get get) const {
    for (i32 x = first; x < last; ++x)
      field.data[field.index(shape, element, row, x)] = T(get(results[x - first]));
  }

  template <int Bits, bool Signed, class Get>
  GCAC_INLINE void store(const Planes<Bits, Signed>& field, const Shape& shape, int element, Get get) const {
    for (i32 x = first; x < last; x += run_cells) {
      u32 values[run_cells];
      for (int n = 0; n < run_cells; ++n) values[n] = u32(get(results[x - first + n]));
      for (int bit = 0; bit < Bits; ++bit)
        field.run(shape, element * Bits + bit, row, x / run_cells) = plane_of(values, bit);
    }
  }
};

struct Stretch {
  i32 first, last;
};

// The links of a row's first and last cells put its inner cells out of step with the cache lines. So one
// block is done at each end, and those between are aligned. They overlap, which costs less than a remainder.
GCAC_INLINE Stretch next_stretch(i32 done, i32 first, i32 last, i32 block) {
  if (block == 1 || last - first < block) return {first, last};
  if (done == first && first % block != 0) return {first, first + block};
  if (last - done <= block) return {last - block, last};
  return {done & -block, last & -block};
}

// Calls take(x, result) for the cells from `first` up to `last`, which lie in one chunk.
template <class Rule, bool independent, class Take, class Arguments>
GCAC_INLINE void for_cells(const Arguments& a, i64 row, i32 first, i32 last, Take take) {
  const Line<Rule> line(Rule::grid(a), row);
  u32 digits[Rule::draws + 1][fold_cells], tails[Rule::draws + 1][fold_cells];
  GCAC_UNROLL
  for (int n = 0; n < Rule::draws; ++n)
    draw_shared<Rule>(a, n, first, line.y, line.z, last - first, digits[n], tails[n]);
  const auto compute = [&]<bool inner>(i32 x) __attribute__((always_inline)) {
    LineSite<Rule, inner> site = {line, x, line.y, line.z, row};
    GCAC_UNROLL
    for (int n = 0; n < Rule::draws; ++n) {
      site.digits[n] = digits[n][x - first];
      if (Rule::use(n) == Use::Chances) site.tails[n] = tails[n][x - first];
    }
    take(x, Rule::cell(a, site));
  };
  const i32 inner_first = minimum(maximum(line.inner_first, first), last);
  const i32 inner_last = maximum(minimum(line.inner_last, last), inner_first);
  if constexpr (independent) {
    GCAC_ROLLED
    for (i32 done = inner_first; done < inner_last;) {
      const auto [from, to] = next_stretch(done, inner_first, inner_last, Rule::block);
      GCAC_INDEPENDENT
      for (i32 x = from; x < to; ++x) compute.template operator()<true>(x);
      done = to;
    }
  } else {
    for (i32 x = inner_first; x < inner_last; ++x) compute.template operator()<true>(x);
  }
  if constexpr (Rule::reach[0] > 0 || Rule::has_moving_links)
    for (i32 x = first == inner_first ? inner_last : first; x < last;
         x = x + 1 == inner_first ? inner_last : x + 1)
      compute.template operator()<false>(x);
}

// Calls visit(task, row, first, last) for each chunk of the share.
template <class G, class Visit>
GCAC_INLINE void for_chunks(const G& grid, const Job& job, Share share, Visit visit) {
  const Part part(grid, job);
  const i64 chunks = part.chunks, tasks = part.rows() * chunks;
  for (i64 task = share.begin(tasks), end = share.end(tasks); task < end; ++task) {
    const i64 down = chunks == 1 ? task : task / chunks;
    const i32 first = (part.first_chunk + i32(task - down * chunks)) * fold_cells;
    visit(task, part.first_row + down, first, first + minimum(fold_cells, grid.width - first));
  }
}

template <class Rule, class Arguments>
GCAC_INLINE void update_planes(const Arguments& a, i64 row, i32 first, i32 last) {
  using Result = typename Rule::Result;
  constexpr i32 most = sizeof(Result) <= 8 ? fold_cells : 4 * run_cells;
  Result results[most];
  for (i32 end = first; first < last; first = end) {
    end = first + minimum(most, last - first);
    for_cells<Rule, Rule::is_independent>(
        a, row, first, end, [&](i32 x, const Result& result) __attribute__((always_inline)) {
          results[x - first] = result;
        });
    for (i32 n = end - first; n % run_cells != 0; ++n) results[n] = {};
    Rule::store(a, Cells<Result>{results, row, first, end});
  }
}

// Arguments are copied, so that the compiler sees that no store changes them.
template <class Rule, class Arguments>
GCAC_INLINE void update_cells(const Arguments a, Share share) {
  using Result = typename Rule::Result;
  for_chunks(
      Rule::grid(a), a.job,
      share, [&](i64 /*task*/, i64 row, i32 first, i32 last) __attribute__((always_inline)) {
        // The stack has no room for runs of very large cells.
        if constexpr (Rule::stores_planes && sizeof(Result) <= 512)
          update_planes<Rule>(a, row, first, last);
        else
          for_cells<Rule, Rule::is_independent && !Rule::stores_planes>(
              a, row, first, last, [&](i32 x, const Result& result) __attribute__((always_inline)) {
                Rule::store(a, Cell<Result>{result, row, x});
              });
      });
}

template <Fold kind>
inline void fold_into(u64* result, u64 total) {
  u64 seen = __atomic_load_n(result, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(result, &seen, fold_join<kind>(seen, total), true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
  }
}

// Each level of the tree goes to the other array, so that its loop may be vectorised.
GCAC_OUT_OF_LINE f64 sum_in_pairs(f64* terms, f64* spare, i32 count) {
  if (count == 1) return terms[0];
  terms[count] = -0.0;
  GCAC_INDEPENDENT
  for (i32 n = 0; n < (count + 1) / 2; ++n) spare[n] = terms[2 * n] + terms[2 * n + 1];
  return sum_in_pairs(spare, terms, (count + 1) / 2);
}

template <class Rule, Fold kind, class Arguments>
GCAC_INLINE void fold_cells_of(const Arguments a, Share share) {
  u64 total = 0;
  for_chunks(
      Rule::grid(a), a.job,
      share, [&](i64 task, i64 row, i32 first, i32 last) __attribute__((always_inline)) {
        if constexpr (kind == Fold::RealSum) {
          f64 terms[2][fold_cells + 1];
          for_cells<Rule, Rule::is_independent>(a, row, first, last,
                                                [&](i32 x, f64 term) { terms[0][x - first] = term; });
          a.job.results[task] = reinterpret<u64>(sum_in_pairs(terms[0], terms[1], last - first));
        } else {
          for_cells<Rule, false>(a, row, first, last, [&](i32 /*x*/, auto term) {
            total = fold_join<kind>(total, fold_term<kind>(term));
          });
        }
      });
  if (kind != Fold::RealSum) fold_into<kind>(a.job.results, total);
}

// A fold of planes, a word at a time.
template <class Rule, Fold kind, class Arguments>
GCAC_INLINE void fold_runs_of(const Arguments a, Share share) {
  const Part part(Rule::grid(a), a.job);
  const i64 runs = part.last_run - part.first_run, tasks = part.rows() * runs;
  u64 total = 0;
  for (i64 task = share.begin(tasks), row = task / runs, column = task % runs; task < share.end(tasks);
       ++task) {
    total =
        fold_join<kind>(total, fold_run<Rule, kind>(a, part.first_row + row, part.first_run + i32(column)));
    if (++column == runs) column = 0, ++row;
  }
  fold_into<kind>(a.job.results, total);
}

}  // namespace gcac::prelude
