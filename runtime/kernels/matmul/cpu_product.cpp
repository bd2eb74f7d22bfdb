#include "runtime/kernels/matmul/cpu_product.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "runtime/support/caller.hpp"

// Goto's scheme: a thread takes a block of C and works through the inner dimension a slab at a time. A slab
// of A is packed to stay in the second-level cache and a strip of B in the first, and a patch of C is summed
// in registers. Summing by slabs also keeps the rounding error small.

namespace gcac::matmul {
namespace {

constexpr std::int64_t patch_rows = 6;
constexpr std::int64_t block_rows = 40 * patch_rows;
constexpr std::int64_t block_columns = 512;
constexpr std::int64_t slab_depth = 256;
constexpr std::int64_t widest_patch = 32;

struct Block {
  const Matrix& a;
  const Matrix& b;
  const Matrix& c;
  std::int64_t top, left;
};

// A thread's packed copies.
struct Packed {
  float a[block_rows / patch_rows][slab_depth][patch_rows];
  float b[slab_depth * widest_patch];
};

template <int lanes>
struct Patch {
  using Vector [[gnu::vector_size(4 * lanes), gnu::aligned(4), gnu::may_alias]] = float;
  static constexpr std::int64_t columns = 2 * lanes;

  [[gnu::always_inline]] static void add_product(const float (*a)[patch_rows], const float* b,
                                                 std::int64_t depth, float* c, std::int64_t pitch,
                                                 std::int64_t rows, std::int64_t width) {
    Vector sums[patch_rows][2] = {};
    for (std::int64_t k = 0; k < depth; ++k)
#pragma GCC unroll 12
      for (int i = 0; i < 2 * patch_rows; ++i)
        sums[i / 2][i % 2] += a[k][i / 2] * *reinterpret_cast<const Vector*>(b + k * columns + i % 2 * lanes);
    float patch[patch_rows][columns];
#pragma GCC unroll 12
    for (int i = 0; i < 2 * patch_rows; ++i)
      *reinterpret_cast<Vector*>(&patch[i / 2][i % 2 * lanes]) = sums[i / 2][i % 2];
    for (std::int64_t i = 0; i < rows; ++i)
      for (std::int64_t j = 0; j < width; ++j) c[i * pitch + j] += patch[i][j];
  }
};

// At an edge the packed copies keep stale values, but those reach only sums that are not stored.
template <int lanes>
[[gnu::always_inline]] inline void multiply_block(const Block& block, Packed& packed) {
  constexpr std::int64_t strip = Patch<lanes>::columns;
  const auto& [a, b, c, top, left] = block;
  const std::int64_t rows = std::min(block_rows, c.rows() - top);
  const std::int64_t right = std::min(left + block_columns, c.columns());
  for (std::int64_t front = 0; front < a.columns(); front += slab_depth) {
    const std::int64_t depth = std::min(slab_depth, a.columns() - front);
    for (std::int64_t i = 0; i < rows; ++i)
      for (std::int64_t k = 0; k < depth; ++k)
        packed.a[i / patch_rows][k][i % patch_rows] = a.at(top + i, front + k);
    for (std::int64_t column = left; column < right; column += strip) {
      const std::int64_t width = std::min(strip, right - column);
      for (std::int64_t k = 0; k < depth; ++k)
        std::memcpy(packed.b + k * strip, &b.at(front + k, column), 4 * width);
      for (std::int64_t i = 0; i < rows; i += patch_rows)
        Patch<lanes>::add_product(packed.a[i / patch_rows], packed.b, depth, &c.at(top + i, column),
                                  c.columns(), std::min(patch_rows, rows - i), width);
    }
  }
}

#if defined(__x86_64__)
[[gnu::target("avx512f")]] void multiply_block_avx512(const Block& block, Packed& packed) {
  multiply_block<16>(block, packed);
}

[[gnu::target("avx2,fma")]] void multiply_block_avx2(const Block& block, Packed& packed) {
  multiply_block<8>(block, packed);
}
#endif

void multiply_block([[maybe_unused]] const cpu::Level& level, const Block& block, Packed& packed) {
#if defined(__x86_64__)
  if (level.vector_bytes == 64) return multiply_block_avx512(block, packed);
  if (level.vector_bytes == 32) return multiply_block_avx2(block, packed);
#endif
  multiply_block<4>(block, packed);
}

}  // namespace

void multiply_on_cpu(const Matrix& a, const Matrix& b, Matrix& c, const std::function<void(double)>& report,
                     const cpu::Level& level) {
  const std::int64_t across = (c.columns() + block_columns - 1) / block_columns;
  const std::int64_t blocks = across * ((c.rows() + block_rows - 1) / block_rows);
  const int threads = int(std::clamp<std::int64_t>(blocks, 1, omp_get_max_threads()));
  const cpu::Buffer workspace(threads * sizeof(Packed));
  std::atomic<std::int64_t> done = 0;
  Caller& asker = caller();
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (std::int64_t i = 0; i < blocks; ++i) {
    if (asker.interrupted()) continue;
    multiply_block(level, {a, b, c, i / across * block_rows, i % across * block_columns},
                   workspace.as<Packed>()[omp_get_thread_num()]);
    const double fraction = double(++done) / double(blocks);
    if (report && omp_get_thread_num() == 0) report(fraction);
  }
  end_if_interrupted();
}

}  // namespace gcac::matmul
