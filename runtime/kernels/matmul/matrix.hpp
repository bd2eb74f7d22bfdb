#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "runtime/cpu/memory.hpp"

namespace gcac::matmul {

// Indices along an axis are 32 bits wide in the kernels, with room to overshoot by a tile.
constexpr std::int64_t longest_side = 2'000'000'000;

// Row-major, and all zeros at first.
class Matrix {
 public:
  // One that does not fit in memory is a machine error that calls it `name`.
  Matrix(std::int64_t rows, std::int64_t columns, std::string_view name = "a matrix");

  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }
  std::span<float> values() const { return storage_.as<float>(); }
  float& at(std::int64_t row, std::int64_t column) const { return values()[row * columns_ + column]; }

 private:
  std::int64_t rows_;
  std::int64_t columns_;
  cpu::Buffer storage_;
};

}  // namespace gcac::matmul
