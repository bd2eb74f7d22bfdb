// Automata as a textbook writes them: a thread a cell and a launch a generation, on a torus whose side `n` is
// a power of two. A second field follows the first in the same buffer.

using u8 = unsigned char;
using u32 = unsigned;

__device__ int own_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int own_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ u32 neighbour(int dx, int dy, int width, int height) {
  return ((own_y() + dy) & (height - 1)) * width + ((own_x() + dx) & (width - 1));
}

extern "C" __global__ void life(const u8* in, u8* out, int n) {
  int sum = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx) sum += in[neighbour(dx, dy, n, n)];
  const u32 self = own_y() * n + own_x();
  out[self] = sum == 3 || (sum == 4 && in[self]);
}

extern "C" __global__ void heat(const float* in, float* out, int n) {
  const auto at = [&](int dx, int dy) { return in[neighbour(dx, dy, n, n)]; };
  out[own_y() * n + own_x()] = 0.2f * at(0, 0) + 0.2f * ((at(0, -1) + at(0, 1)) + (at(-1, 0) + at(1, 0)));
}

// Two cells swap their states when their links name each other. Link 11 - k is the opposite of link k.
extern "C" __global__ void diffusion(const u8* in, u8* out, int n) {
  static constexpr signed char dx[12] = {0, -1, 0, 1, -2, -1, 1, 2, -1, 0, 1, 0};
  static constexpr signed char dy[12] = {-2, -1, -1, -1, 0, 0, 0, 0, 1, 1, 1, 2};
  const u8* links = in + n * n;
  const u32 self = own_y() * n + own_x(), link = links[self], partner = neighbour(dx[link], dy[link], n, n);
  const bool swap = 11 - links[partner] == link;
  out[self] = in[swap ? partner : self];
  out[n * n + self] = (link + self % 12 + 1 + swap + own_x() % 2 + own_y() % 2) % 12;
}

// Four one-byte sites a thread, and the collisions in shared memory. A table's content does not affect the
// time, so this one only turns head-on pairs.
extern "C" __global__ void lattice_gas(const u32* in, u32* out, int n) {
  __shared__ u8 collisions[256];
  const int site = threadIdx.y * 32 + threadIdx.x;
  collisions[site] = site == 9 || site == 18 ? 2 * site : site == 36 ? 9 : site;
  __syncthreads();
  const auto at = [&](int dx, int dy) { return in[neighbour(dx, dy, n / 4, n)]; };
  const auto west = [&](int dy) { return at(0, dy) << 8 | at(-1, dy) >> 24; };
  const auto east = [&](int dy) { return at(0, dy) >> 8 | at(1, dy) << 24; };
  constexpr u32 bit = 0x01010101;
  u32 sites = (at(0, 0) & bit * 0xC0) | (west(0) & bit) | (east(0) & bit * 8);
  sites |= own_y() & 1
               ? (at(0, 1) & bit * 2) | (east(1) & bit * 4) | (east(-1) & bit * 16) | (at(0, -1) & bit * 32)
               : (west(1) & bit * 2) | (at(0, 1) & bit * 4) | (at(0, -1) & bit * 16) | (west(-1) & bit * 32);
  u32 collided = 0;
  for (int shift = 0; shift < 32; shift += 8) collided |= u32(collisions[sites >> shift & 255]) << shift;
  out[own_y() * (n / 4) + own_x()] = collided;
}

// A line of n * n keys, each with the distance to its partner.
extern "C" __global__ void bitonic_merge(const float* in, float* out, int n) {
  const u32 count = n * n, self = own_y() * n + own_x(), distance = __float_as_uint(in[count + self]);
  out[self] = self & distance ? fmaxf(in[self], in[self - distance]) : fminf(in[self], in[self + distance]);
  out[count + self] = __uint_as_float(distance >> 1);
}
