#pragma once

// What strips.hpp needs of a GPU. The lanes are a warp's threads, and this is the code of one of them.

#include "runtime/prelude/fields.hpp"

namespace gcac::prelude {

using Word = u32;
using Along = i32;
constexpr int own_lanes = 1;

GCAC_INLINE Word word_of(const u32* lanes) { return *lanes; }

template <int Table>
GCAC_INLINE Word lop3(Word a, Word b, Word c) {
  Word result = 0;
#ifdef __CUDA_ARCH__
  asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(a), "r"(b), "r"(c), "n"(Table));
#else
  for (int row = 0; row < 8; ++row)
    if (Table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
#endif
  return result;
}

// The 32 bits from bit `count` of the two words together.
template <int count>
GCAC_INLINE Word funnel(Word low, Word high) {
  return __funnelshift_r(low, high, count);
}

GCAC_INLINE i32 warp_in_block() { return i32(threadIdx.x / 32); }

// Double-buffered, so that each exchange of rows needs only one barrier.
template <int Warps>
GCAC_INLINE Quad<u32>* crossing_quads(int set) {
  __shared__ Quad<u32> quads[2][2 * Warps * 32];
  return quads[set];
}

// The rows of all strips lie end to end across the warps, each with its halo, so that no lane idles whatever
// the width. Where it idles fewer, a warp has whole rows instead, each as a ring.
struct Lanes {
  i64 strip;
  i32 first_column;  // Not yet wrapped.
  i32 west_lane, east_lane;
  bool owns;

  GCAC_INLINE Lanes(const Job& job, i64 warp) {
    const i32 lane = threadIdx.x % 32, period = job.columns + 2 * job.halo;
    i32 place = 0;
    if (keeps_rows_whole(period, job.halo)) {
      place = lane % period;
      strip = warp * (32 / period) + lane / period;
      west_lane = place == 0 ? lane + period - 1 : lane - 1;
      east_lane = place == period - 1 ? lane - place : lane + 1;
      owns = lane < 32 / period * period;
    } else {
      const i64 index = warp * (32 - 2 * job.halo) + lane;
      strip = index / period;
      place = i32(index - strip * period);
      west_lane = lane - 1;
      east_lane = lane + 1;
      owns = lane >= job.halo && lane < 32 - job.halo;
    }
    first_column = place - job.halo;
    owns = owns && first_column >= 0 && first_column < job.columns && strip < job.strips;
    strip = minimum(strip, job.strips - 1);
  }

  GCAC_INLINE auto by_position(i32 position, auto of) const { return of(position); }
  GCAC_INLINE i32 column(int /*lane*/) const { return first_column; }
  GCAC_INLINE int last() const { return 0; }
  GCAC_INLINE i32 target(int /*lane*/) const { return first_column; }
  GCAC_INLINE bool stores(int /*lane*/) const { return owns; }
  GCAC_INLINE bool in_any(bool condition) const { return __any_sync(0xFFFFFFFF, condition); }
  template <class T>
  GCAC_INLINE T from_west(T value) const {
    return T(__shfl_sync(0xFFFFFFFF, +value, west_lane & 31));
  }
  template <class T>
  GCAC_INLINE T from_east(T value) const {
    return T(__shfl_sync(0xFFFFFFFF, +value, east_lane & 31));
  }

  // Each warp of the block offers four cells a lane for each of the ways, -1 or 1, and takes those of the
  // warp that lies that way. Where there is none, it takes what it offered the other way, if anything.
  template <int Warps, int... ways, class T>
  GCAC_INLINE void cross(T* const (&taken)[sizeof...(ways)], const T* const (&offered)[sizeof...(ways)],
                         int& crossings) const {
    constexpr int halves = sizeof(T) == 8 ? 2 : 1, parts = halves * sizeof...(ways), way[] = {ways...};
    static_assert(parts <= 2);
    Quad<u32>* const quads = crossing_quads<Warps>(crossings ^= 1);
    u32 words[sizeof...(ways)][4][2] = {};
    GCAC_UNROLL
    for (int part = 0; part < parts; ++part) {
      Quad<u32> quad;
      GCAC_UNROLL
      for (int k = 0; k < 4; ++k) {
        memcpy(words[part / halves][k], &offered[part / halves][k], sizeof(T));
        quad.cell[k] = words[part / halves][k][part % halves];
      }
      quads[part * Warps * 32 + threadIdx.x] = quad;
    }
    __syncthreads();
    GCAC_UNROLL
    for (int part = 0; part < parts; ++part) {
      const u32 other = threadIdx.x + 32 * way[part / halves];
      const int own_part = sizeof...(ways) == 2 ? 1 - part : part;
      const Quad<u32> quad =
          quads[other < Warps * 32 ? part * Warps * 32 + other : own_part * Warps * 32 + threadIdx.x];
      GCAC_UNROLL
      for (int k = 0; k < 4; ++k) {
        words[part / halves][k][part % halves] = quad.cell[k];
        memcpy(&taken[part / halves][k], words[part / halves][k], sizeof(T));
      }
    }
  }
};

// `packet(lane)` is a lane's four words.
template <class Packet>
GCAC_INLINE void gather_packets(Word* words, Packet packet) {
  const Quad<u32> own = packet(0);
  GCAC_UNROLL
  for (int k = 0; k < 4; ++k) words[k] = own.cell[k];
}

template <class Use>
GCAC_INLINE void scatter_packets(const Word* words, Use use) {
  use(0, Quad<u32>{{words[0], words[1], words[2], words[3]}});
}

// One random digit for each cell of the lane's packet.
template <class Key>
GCAC_INLINE void draw_packets(Word* words, const Key& stream, const i32* columns, i32 y, i32 z, int digit) {
  const Block block = digits_of_packet(stream, *columns, y, z, digit);
  GCAC_UNROLL
  for (int k = 0; k < 4; ++k) words[k] = block.word[k];
}

// Each of 32 binary digits as a word of zeros or ones. Each lane holds one, since a shuffle does not use the
// busy logic unit.
struct DigitMasks {
  u32 own = 0;

  DigitMasks() = default;
  GCAC_INLINE explicit DigitMasks(u32 digits) : own(i32(digits << threadIdx.x % 32) >> 31) {
    // Or the compiler works it out again for each row.
    asm volatile("" : "+r"(own));
  }
  GCAC_INLINE u32 at(i32 digit) const { return __shfl_sync(0xFFFFFFFF, own, digit); }
};

// The bits of `mask` where `chooser` is set, and of `other` elsewhere, if each is all zeros or all ones. A
// product does not use the logic unit either.
GCAC_INLINE Word either_mask(Word chooser, u32 mask, u32 other) { return chooser * (other - mask) + other; }

// A value that is the same in all lanes, in a form that the compiler keeps in a register and does not work
// out again in each turn of a loop.
GCAC_INLINE u32 kept(u32 value) { return __shfl_sync(0xFFFFFFFF, value, 0); }

// A batch's cells may be in shared memory.
GCAC_INLINE void prefetch([[maybe_unused]] const void* address) {
#if defined(__CUDA_ARCH__) && !defined(GCAC_BATCH)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// Makes `job` that of the slab which a warp belongs to, and returns the warp's number there.
template <int Unit>
GCAC_INLINE i32 enter_slab(Job& job, i32 warp) {
  const bool is_flank = warp < 2 * job.flanks.warps;
  const Slabs pair = is_flank ? job.flanks : job.ends;
  if (!is_flank) warp -= 2 * job.flanks.warps;
  const bool is_after = warp >= pair.warps;
  const i32 thickness = is_after ? pair.after : pair.before;
  if (is_flank) {
    job.left += Unit * (is_after ? job.columns : -thickness);
    job.columns = thickness;
    job.strip_rows = job.flank_rows;
    job.strips = i64((job.last - job.first + job.flank_rows - 1) / job.flank_rows) * job.tiles;
  } else {
    job.left -= Unit * job.flanks.before;
    job.columns += job.flanks.before + job.flanks.after;
    job.first = is_after ? job.last : job.first - thickness;
    job.last = job.first + thickness;
    job.strip_rows = thickness;
    job.strips = job.tiles;
  }
  return is_after ? warp - pair.warps : warp;
}

// Slabs come first where they can share a multiprocessor with other strips, and else fill the last wave.
template <int Warps, int Unit, class Visit>
GCAC_INLINE void for_own_lanes(const Job& job, Share /*share*/, Visit visit) {
  // The compiler must see that the lanes agree, or it guards every shuffle.
  i32 warp = Warps > 1 ? blockIdx.x : kept(blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32);
  const i32 in_slabs = 2 * (job.flanks.warps + job.ends.warps);
  Job own = job;
  if (Warps > 1 ? warp >= job.warps : warp < in_slabs)
    warp = enter_slab<Unit>(own, Warps > 1 ? warp - job.warps : warp);
  else if (Warps == 1)
    warp -= in_slabs;
  if (own.columns > 0 && own.strip_rows > 0) visit(Lanes(own, warp), own);
}

}  // namespace gcac::prelude
