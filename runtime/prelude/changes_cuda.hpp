#pragma once

// Finds the tiles in which two copies of a field differ. The blocks of a tile take turns along it, and each
// stops at its first change.

#include "runtime/prelude/fields.hpp"

namespace gcac::prelude {

GCAC_INLINE void find_changes(const Comparison& a, const auto& /*share*/) {
  const i32 across = a.left + i32(blockIdx.x), down = a.top + i32(blockIdx.y);
  u8& flag = a.flags[down * a.tiles_across + across];
  if (__syncthreads_or(flag)) return;
  const i64 first_word = across * a.tile_words, first_row = down * a.tile_rows;
  const i64 words = across + 1 < a.tiles_across ? a.tile_words : a.row_words - first_word,
            count = words * (down + 1 < a.tiles_down ? a.tile_rows : a.rows - first_row);
  for (i64 layer = 0; layer < a.layers; ++layer)
    for (i64 start = blockIdx.z * 4 * blockDim.x; start < count; start += gridDim.z * 4 * blockDim.x) {
      u32 differences = 0;
      GCAC_UNROLL
      for (int turn = 0; turn < 4; ++turn) {
        const i64 n = minimum<i64>(start + turn * blockDim.x + threadIdx.x, count - 1), row = n / words;
        const i64 at = layer * a.layer_words + (first_row + row) * a.row_words + first_word + n - row * words;
        differences |= a.before[at] ^ a.after[at];
      }
      if (!__syncthreads_or(differences != 0)) continue;
      flag = 1;
      return;
    }
}

}  // namespace gcac::prelude
