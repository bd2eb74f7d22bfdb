// C = A B in FP32, for row-major matrices of any shape.
//
// A block makes one tile of C. It streams slabs of A and B, SLAB deep, through a ring of STAGES buffers in
// shared memory, with A transposed on the way. A warp's lanes form 4 rows by 8 columns, and each keeps
// THREAD_ROWS by THREAD_COLUMNS sums in registers, as 4 by 4 squares, so that every shared load is 16 bytes
// wide and free of bank conflicts. The capitals are defined by gpu_product.cpp.

constexpr int threads = 32 * WARP_ROWS * WARP_COLUMNS;
constexpr int tile_rows = WARP_ROWS * 4 * THREAD_ROWS;
constexpr int tile_columns = WARP_COLUMNS * 8 * THREAD_COLUMNS;
// Floats in one access to B or C: 4 where their rows are aligned.
constexpr int width = ACCESS_WIDTH;

struct alignas(16) Stage {
  float a[SLAB][tile_rows + 4];  // The padding spreads a transposing copy over all banks.
  float b[SLAB][tile_columns];
};

// Starts a copy to shared memory. Zeros arrive in place of what is not `present`.
template <int floats>
__device__ __forceinline__ void copy_async(float* shared, const float* global, bool present) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const unsigned address = __cvta_generic_to_shared(shared);
  if constexpr (floats == 4)
    asm volatile(
        "{ .reg .pred p; setp.eq.u32 p, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, p; }" ::"r"(address),
        "l"(global), "r"(int(present)));
  else
    asm volatile(
        "{ .reg .pred p; setp.eq.u32 p, %2, 0; cp.async.ca.shared.global [%0], [%1], 4, p; }" ::"r"(address),
        "l"(global), "r"(int(present)));
#else
  for (int i = 0; i < floats; ++i) shared[i] = present ? global[i] : 0;
#endif
}

__device__ __forceinline__ void end_slab() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;");
#endif
}

// After this the oldest slab is there for all threads, and none of them still reads the one before it.
__device__ __forceinline__ void await_slab() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
#endif
  __syncthreads();
}

// One thread's share of the copying. Eight threads cover 32 bytes of a row of A, and an eighth of the block
// covers a row of B.
class SlabCopier {
 public:
  __device__ SlabCopier(const float* a, const float* b, int rows, int columns, int depth, int a_pitch,
                        int b_pitch)
      : a_(a + (long long)a_row() * a_pitch + a_depth()),
        b_(b + (long long)b_depth() * b_pitch + b_column()),
        rows_(rows - a_row()),
        columns_(columns - b_column()),
        depth_(depth),
        a_pitch_(a_pitch),
        b_pitch_(b_pitch) {}

  __device__ __forceinline__ void copy_next(Stage& stage) {
#pragma unroll
    for (int k = 0; k < SLAB; k += 8) {
#pragma unroll
      for (int row = 0; row < tile_rows; row += eighth)
        copy_async<1>(&stage.a[k + a_depth()][row + a_row()], a_ + (long long)row * a_pitch_ + k,
                      row < rows_ && k + a_depth() < depth_);
#pragma unroll
      for (int column = 0; column < tile_columns; column += eighth * width)
        copy_async<width>(&stage.b[k + b_depth()][column + b_column()], b_ + (long long)k * b_pitch_ + column,
                          column < columns_ && k + b_depth() < depth_);
    }
    end_slab();
    a_ += SLAB;
    b_ += (long long)SLAB * b_pitch_;
    depth_ -= SLAB;
  }

 private:
  static constexpr int eighth = threads / 8;
  static_assert(tile_rows % eighth == 0 && tile_columns % (4 * eighth) == 0 && SLAB % 8 == 0);

  static __device__ int a_row() { return threadIdx.x / 8; }
  static __device__ int a_depth() { return threadIdx.x % 8; }
  static __device__ int b_depth() { return threadIdx.x / eighth; }
  static __device__ int b_column() { return threadIdx.x % eighth * width; }

  const float* a_;
  const float* b_;
  int rows_, columns_, depth_;  // What is left of the matrices from here on.
  int a_pitch_, b_pitch_;
};

// Where in the tile a thread's row or column `i` lies.
__device__ __forceinline__ int tile_row(int i) {
  const int warp = threadIdx.x / 32 / WARP_COLUMNS, lane = threadIdx.x % 2 + threadIdx.x / 16 % 2 * 2;
  return warp * 4 * THREAD_ROWS + lane * 4 + i / 4 * 16 + i % 4;
}

__device__ __forceinline__ int tile_column(int i) {
  const int warp = threadIdx.x / 32 % WARP_COLUMNS, lane = threadIdx.x / 2 % 8;
  return warp * 8 * THREAD_COLUMNS + lane * 4 + i / 4 * 32 + i % 4;
}

// A thread's part of one column of A and one row of B.
struct Fragment {
  alignas(16) float a[THREAD_ROWS];
  alignas(16) float b[THREAD_COLUMNS];

  __device__ __forceinline__ void load(const Stage& stage, int k) {
#pragma unroll
    for (int i = 0; i < THREAD_ROWS; i += 4) (float4&)a[i] = (const float4&)stage.a[k][tile_row(i)];
#pragma unroll
    for (int j = 0; j < THREAD_COLUMNS; j += 4) (float4&)b[j] = (const float4&)stage.b[k][tile_column(j)];
  }
};

using Sums = float[THREAD_ROWS][THREAD_COLUMNS];

// Back and forth, so that each multiply-add shares an operand with the one before it.
__device__ __forceinline__ void accumulate(Sums& sums, const Fragment& fragment) {
#pragma unroll
  for (int i = 0; i < THREAD_ROWS; ++i)
#pragma unroll
    for (int step = 0; step < THREAD_COLUMNS; ++step) {
      const int j = i % 2 ? THREAD_COLUMNS - 1 - step : step;
      sums[i][j] = fmaf(fragment.a[i], fragment.b[j], sums[i][j]);
    }
}

__device__ __forceinline__ void store(const Sums& sums, float* c, int rows, int columns, int pitch) {
#pragma unroll
  for (int i = 0; i < THREAD_ROWS; ++i)
#pragma unroll
    for (int j = 0; j < THREAD_COLUMNS; j += width) {
      if (tile_row(i) >= rows || tile_column(j) >= columns) continue;
      float* place = c + (long long)tile_row(i) * pitch + tile_column(j);
      if constexpr (width == 4)
        *(float4*)place = {sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]};
      else
        *place = sums[i][j];
    }
}

// Grid row y multiplies slice y of the inner dimension into the y-th matrix of `c`.
extern "C" __global__ void __launch_bounds__(threads, RESIDENT_BLOCKS)
    multiply(const float* a, const float* b, float* c, int rows, int columns, int depth, int slice_depth) {
  extern __shared__ Stage stages[];
  const int tiles_across = (columns - 1) / tile_columns + 1;
  const long long top = blockIdx.x / tiles_across * tile_rows,
                  left = blockIdx.x % tiles_across * tile_columns;
  const long long front = blockIdx.y * slice_depth;
  const int own_depth = min(slice_depth, int(depth - front));
  SlabCopier copier(a + top * depth + front, b + front * columns + left, rows - top, columns - left,
                    own_depth, depth, columns);
#pragma unroll
  for (int stage = 0; stage < STAGES - 1; ++stage) copier.copy_next(stages[stage]);
  await_slab();

  Sums sums = {};
  Fragment fragments[2];
  fragments[0].load(stages[0], 0);
  int reading = 0, writing = STAGES - 1;
#pragma unroll 1
  for (int done = 0; done < own_depth; done += SLAB) {
#pragma unroll
    for (int k = 0; k < SLAB; ++k) {
      if (k == SLAB - 1) {
        await_slab();
        writing = reading;
        reading = reading == STAGES - 1 ? 0 : reading + 1;
      }
      fragments[(k + 1) % 2].load(stages[reading], (k + 1) % SLAB);
      if (k == 0) copier.copy_next(stages[writing]);
      accumulate(sums, fragments[k % 2]);
    }
  }
  store(sums, c + ((long long)blockIdx.y * rows + top) * columns + left, rows - top, columns - left, columns);
}

extern "C" __global__ void add_slices(const float* slices, float* c, long long count, int slice_count) {
  const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  double sum = 0;
#pragma unroll 4
  for (int slice = 0; slice < slice_count; ++slice) sum += slices[slice * count + i];
  c[i] = float(sum);
}
