#pragma once

#include "runtime/cuda/kernel.hpp"
#include "runtime/kernels/matmul/matrix.hpp"
#include "runtime/support/embedded.hpp"

namespace gcac {
std::span<const EmbeddedFile> matmul_files();
}

namespace gcac::matmul {

// A is rows by depth, and B is depth by columns.
struct Dimensions {
  std::int64_t rows, columns, depth;
};

// The shape of gemm.cu's work, which that file explains.
struct Tiling {
  io::Element element;
  int warp_rows, warp_columns;
  int thread_rows, thread_columns;
  int slab, stages;
  int resident_blocks;
  double speed;  // Relative, with every multiprocessor full.

  bool is_f64() const { return element == io::Element::F64; }
  int threads() const { return 32 * warp_rows * warp_columns; }
  int rows() const { return (is_f64() ? 8 : 4) * warp_rows * thread_rows; }
  int columns() const { return (is_f64() ? 4 : 8) * warp_columns * thread_columns; }
  int shared_bytes() const {
    const int padding = 4 * (is_f64() ? rows() + slab : slab);
    return io::bytes_of(element) * stages * (slab * (rows() + columns()) + padding);
  }
};

// Of F32 or F64, the largest first.
std::span<const Tiling> tilings(io::Element element);
std::string gemm_source(const Tiling& tiling, bool aligned);

struct Plan {
  Tiling tiling;
  // The inner dimension is cut into slices of this depth, which run side by side and are added in f64.
  std::int64_t slice_depth;
};

// The plan that should end soonest.
Plan choose_plan(io::Element element, const Dimensions& size, const cuda::Properties& gpu);

// A product of one size, compiled and ready to launch. No dimension may be zero.
class GpuProduct {
 public:
  GpuProduct(const cuda::Device& device, const Dimensions& size, const Plan& plan);
  // Queues c = a b.
  void launch(const cuda::Buffer& a, const cuda::Buffer& b, cuda::Buffer& c) const;

 private:
  cuda::Device device_;
  Dimensions size_;
  Plan plan_;
  cuda::Binary binary_;
  cuda::Kernel multiply_;
  cuda::Kernel add_slices_;
  cuda::Buffer slices_;
};

struct Times {
  double compile_seconds = 0;
  double run_seconds = 0;  // Without the copies to and from the device.
};

// All three are F32, or all F64.
Times multiply_on_gpu(const cuda::Device& device, const Matrix& a, const Matrix& b, Matrix& c);

}  // namespace gcac::matmul
