// Automata as a textbook writes them: a launch a generation, and a thread a cell or on a CPU two loops. Grids
// are tori whose sides are powers of two. A second field follows the first in the same buffer.

#include "runtime/prelude/fields.hpp"

namespace gcac::prelude {

struct Step {
  const void* in;
  void* out;
  i64 width, height;  // In threads.
  i64 number;
};

struct Spot {
  u32 x, y, width, height, number;

  GCAC_INLINE u32 count() const { return width * height; }
  GCAC_INLINE u32 self() const { return y * width + x; }
  GCAC_INLINE u32 near(int dx, int dy) const {
    return ((y + dy) & (height - 1)) * width + ((x + dx) & (width - 1));
  }
};

template <class Cell, void (*rule)(const Cell*, Cell*, Spot)>
GCAC_INLINE void step_cells(const Step a, [[maybe_unused]] Share share) {
  const auto update = [&](u32 x, u32 y) {
    rule(static_cast<const Cell*>(a.in), static_cast<Cell*>(a.out),
         {x, y, u32(a.width), u32(a.height), u32(a.number)});
  };
#ifdef __CUDACC__
  update(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y);
#else
  for (i64 y = share.begin(a.height); y < share.end(a.height); ++y)
    for (u32 x = 0; x < a.width; ++x) update(x, u32(y));
#endif
}

#define GCAC_TEXTBOOK(name, Cell)                                                \
  GCAC_INLINE void name##_rule(const Cell* in, Cell* out, Spot at);              \
  GCAC_KERNEL(name, Step, 256) { step_cells<Cell, name##_rule>(a, GCAC_SHARE); } \
  GCAC_INLINE void name##_rule(const Cell* in, Cell* out, Spot at)

// Cells in state 1 among the nine.
GCAC_INLINE int ones_around(const u8* in, Spot at, bool has_more_states = false) {
  int sum = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx) sum += has_more_states ? in[at.near(dx, dy)] == 1 : in[at.near(dx, dy)];
  return sum;
}

GCAC_TEXTBOOK(life, u8) {
  const int sum = ones_around(in, at);
  out[at.self()] = sum == 3 || (sum == 4 && in[at.self()]);
}

GCAC_TEXTBOOK(day_and_night, u8) {
  out[at.self()] = (in[at.self()] ? 0b1110110000 : 0b0111001000) >> ones_around(in, at) & 1;
}

// Blank, head, tail, wire.
GCAC_TEXTBOOK(wireworld, u8) {
  const int state = in[at.self()], heads = ones_around(in, at, true);
  out[at.self()] = state == 3 ? (heads == 1 || heads == 2 ? 1 : 3) : state + (state != 0);
}

GCAC_TEXTBOOK(critters, u8) {
  const int dx = (at.x ^ at.number) & 1 ? -1 : 1, dy = (at.y ^ at.number) & 1 ? -1 : 1;
  const int own = in[at.self()], opposite = in[at.near(dx, dy)];
  const int sum = own + opposite + in[at.near(dx, 0)] + in[at.near(0, dy)];
  out[at.self()] = sum == 3 ? !opposite : sum == 2 ? own : !own;
}

// One colour of the checkerboard a launch, at T = 2.
GCAC_TEXTBOOK(ising, u8) {
  const int own = in[at.self()];
  const int up = in[at.near(0, -1)] + in[at.near(-1, 0)] + in[at.near(1, 0)] + in[at.near(0, 1)];
  const f32 chance = GCAC_MATH(expf)(f32(4 - 2 * (own ? up : 4 - up)));
  out[at.self()] = own ^ ((at.x + at.y + at.number) % 2 == 0 &&
                          words_to_uniform(draw_words(at.number, at.x, at.y, 0)) < chance);
}

GCAC_INLINE f32 four_around(const f32* in, Spot at) {
  return (in[at.near(0, -1)] + in[at.near(0, 1)]) + (in[at.near(-1, 0)] + in[at.near(1, 0)]);
}

GCAC_TEXTBOOK(heat, f32) { out[at.self()] = 0.2f * in[at.self()] + 0.2f * four_around(in, at); }

// The planes of a cube lie one below another.
GCAC_TEXTBOOK(heat3d, f32) {
  const u32 side = at.width, plane = at.y & ~(side - 1);
  const f32 in_plane = four_around(in + plane * side, {at.x, at.y - plane, side, side});
  out[at.self()] = 0.25f * in[at.self()] + 0.125f * (in_plane + in[at.near(0, -side)] + in[at.near(0, side)]);
}

GCAC_TEXTBOOK(gray_scott, f32) {
  const f32 u = in[at.self()], v = in[at.count() + at.self()], reaction = u * v * v;
  out[at.self()] = u + 0.2f * (four_around(in, at) - 4 * u) - reaction + 0.037f * (1 - u);
  out[at.count() + at.self()] = v + 0.1f * (four_around(in + at.count(), at) - 4 * v) + reaction - 0.097f * v;
}

// D2Q9 with one relaxation time. Field k moves by k % 3 - 1 along x, and by k / 3 - 1 along y.
// After the nine comes a byte for each cell, which marks the obstacles that turn particles back.
GCAC_TEXTBOOK(lattice_boltzmann, f32) {
  const u8* solid = reinterpret_cast<const u8*>(in + 9 * at.count());
  if (solid[at.self()] != 0) {
    for (int k = 0; k < 9; ++k) out[k * at.count() + at.self()] = in[k * at.count() + at.self()];
    return;
  }
  f32 arrived[9], density = 0, east = 0, south = 0;
  GCAC_UNROLL
  for (int k = 0; k < 9; ++k) {
    const u32 from = at.near(1 - k % 3, 1 - k / 3);
    arrived[k] = in[solid[from] != 0 ? (8 - k) * at.count() + at.self() : k * at.count() + from];
    density += arrived[k], east += (k % 3 - 1) * arrived[k], south += (k / 3 - 1) * arrived[k];
  }
  east /= density, south /= density;
  GCAC_UNROLL
  for (int k = 0; k < 9; ++k) {
    const f32 weight = k == 4 ? 4.0f / 9 : k % 2 == 1 ? 1.0f / 9 : 1.0f / 36;
    const f32 along = 3 * ((k % 3 - 1) * east + (k / 3 - 1) * south);
    const f32 settled =
        weight * density * (1 + along + 0.5f * along * along - 1.5f * (east * east + south * south));
    out[k * at.count() + at.self()] = arrived[k] + 0.9f * (settled - arrived[k]);
  }
}

// Two cells swap their states when their links name each other. Link 11 - k is the opposite of link k.
GCAC_TEXTBOOK(diffusion, u8) {
  static constexpr signed char dx[12] = {0, -1, 0, 1, -2, -1, 1, 2, -1, 0, 1, 0};
  static constexpr signed char dy[12] = {-2, -1, -1, -1, 0, 0, 0, 0, 1, 1, 1, 2};
  const u8* links = in + at.count();
  const u32 self = at.self(), link = links[self], partner = at.near(dx[link], dy[link]);
  const bool swap = 11 - links[partner] == link;
  out[self] = in[swap ? partner : self];
  out[at.count() + self] = (link + self % 12 + 1 + swap + at.x % 2 + at.y % 2) % 12;
}

// A table's content does not affect the time, so this one only turns head-on pairs.
struct Collisions {
  u8 of[256] = {};

  GCAC_INLINE constexpr Collisions() {
    for (int site = 0; site < 256; ++site) of[site] = turned(site);
  }
  static GCAC_INLINE constexpr u8 turned(int site) {
    return site == 9 || site == 18 ? 2 * site : site == 36 ? 9 : site;
  }
};

// Four one-byte sites a thread, and the collisions in a table.
GCAC_TEXTBOOK(lattice_gas, u32) {
#ifdef __CUDACC__
  __shared__ u8 collisions[256];
  collisions[threadIdx.y * 32 + threadIdx.x] = Collisions::turned(threadIdx.y * 32 + threadIdx.x);
  __syncthreads();
#else
  static constexpr Collisions table;
  const u8* collisions = table.of;
#endif
  const auto row = [&](int dy) { return in[at.near(0, dy)]; };
  const auto west = [&](int dy) { return row(dy) << 8 | in[at.near(-1, dy)] >> 24; };
  const auto east = [&](int dy) { return row(dy) >> 8 | in[at.near(1, dy)] << 24; };
  constexpr u32 bit = 0x01010101;
  u32 sites = (row(0) & bit * 0xC0) | (west(0) & bit) | (east(0) & bit * 8);
  sites |= at.y & 1 ? (row(1) & bit * 2) | (east(1) & bit * 4) | (east(-1) & bit * 16) | (row(-1) & bit * 32)
                    : (west(1) & bit * 2) | (row(1) & bit * 4) | (row(-1) & bit * 16) | (west(-1) & bit * 32);
  u32 collided = 0;
  for (int shift = 0; shift < 32; shift += 8) collided |= u32(collisions[sites >> shift & 255]) << shift;
  out[at.self()] = collided;
}

// The rest take the whole grid as one line. Here each key has the distance to its partner beside it, which
// starts as 0 for half the line.
GCAC_TEXTBOOK(bitonic_merge, f32) {
  const u32 self = at.self(), stored = reinterpret<u32>(in[at.count() + self]);
  const u32 distance = stored == 0 ? at.count() / 2 : stored;
  out[self] =
      self & distance ? maximum(in[self], in[self - distance]) : minimum(in[self], in[self + distance]);
  out[at.count() + self] = reinterpret<f32>(distance >> 1);
}

// The launch's number is the length of the runs that it merges, plus the distance.
GCAC_TEXTBOOK(bitonic_sort, f32) {
  const u32 self = at.self(), distance = at.number & -at.number, run = at.number - distance;
  const f32 own = in[self], other = in[self ^ distance];
  out[self] = ((self & distance) == 0) == ((self & run) == 0) ? minimum(own, other) : maximum(own, other);
}

// Decimation in frequency, which leaves the spectrum in bit-reversed order. The fields are the two parts.
GCAC_TEXTBOOK(fft, f32) {
  const u32 self = at.self(), distance = at.count() >> (at.number + 1), other = self ^ distance;
  const f32 sign = self & distance ? -1 : 1;
  const f32 real = in[other] + sign * in[self],
            imaginary = in[at.count() + other] + sign * in[at.count() + self];
  const f32 angle = self & distance ? -3.14159265f * f32(self & (distance - 1)) / f32(distance) : 0;
  const f32 cosine = GCAC_MATH(cosf)(angle), sine = GCAC_MATH(sinf)(angle);
  out[self] = real * cosine - imaginary * sine;
  out[at.count() + self] = real * sine + imaginary * cosine;
}

}  // namespace gcac::prelude
