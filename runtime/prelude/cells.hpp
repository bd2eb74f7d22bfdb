#pragma once

// What the general strategy's loops have in common on both targets. A rule is a struct with, among others,
//   grid(a)                    the grid to go over
//   draws, digits, stream(a,n) the draws that whole packets of cells make together, and their longest
//   use(n), operand(a, n)      what the cells make of such a draw, and with which threshold or bound

#include "runtime/prelude/fields.hpp"

namespace gcac::prelude {

// What the cells make of a draw that they share, which decides what a site's `digits` hold.
enum class Use {
  Digits,     // Its first digits.
  Chances,    // Its first 32, to compare with any thresholds.
  OneChance,  // Whatever settles how it compares with one threshold.
  Below,      // The result of random(n).
  LowWords,   // On a GPU: the first of its words. The next draw is the second.
  HighWords,
};

// Both ends included.
struct Interval {
  int low, high;

  GCAC_INLINE constexpr int count() const { return high - low + 1; }
};

// The elements of a field and the offsets that some links may read.
struct Box {
  Interval elements, x, y, z;
};

// For a box that no fixed boundary cuts.
struct Zero {
  GCAC_INLINE int operator()(int /*element*/) const { return 0; }
};

// One cell's own draw, as a call.
template <auto draw, class... Operand>
GCAC_OUT_OF_LINE auto called(i64 stream, u32 x, u32 y, u32 z, Operand... operand) {
  return draw(stream, x, y, z, operand...);
}

// Whether later digits could carry into n times the first 32.
GCAC_INLINE bool is_near_carry(u32 digits, u32 n) { return digits * n > ~n; }

enum class Fold { Sum, RealSum, Min, Max };

template <Fold kind, class T>
GCAC_INLINE u64 fold_term(T value) {
  if constexpr (kind == Fold::Sum)
    return u64(i64(value));
  else if constexpr (T(0.5) == T(0) || T(0.5) == T(1))
    return order_key(i64(value), kind == Fold::Min);
  else
    return order_key(f64(value), kind == Fold::Min);
}

template <Fold kind>
GCAC_INLINE u64 fold_join(u64 a, u64 b) {
  return kind == Fold::Sum ? a + b : maximum(a, b);
}

// Rule::total(a, row, column, k, cells) is the sum of the terms of those cells of one word. Min and Max are
// of terms that are true or false.
template <class Rule, Fold kind, class Arguments>
GCAC_INLINE u64 fold_packet(const Arguments& a, i64 row, i32 column) {
  const i32 count = minimum(Rule::grid(a).width - column * packet_cells, packet_cells);
  u32 cells[4] = {~0U, ~0U, ~0U, ~0U};
  if (count < packet_cells) {
    GCAC_UNROLL
    for (int k = 0; k < 4; ++k) cells[k] = cells_between(0, count, k);
  }
  i64 total = 0;
  GCAC_UNROLL
  for (int k = 0; k < 4; ++k) total += Rule::total(a, row, column, k, cells[k]);
  return fold_term<kind>(kind == Fold::Sum   ? total
                         : kind == Fold::Max ? i64(total != 0)
                                             : i64(total == count));
}

}  // namespace gcac::prelude
