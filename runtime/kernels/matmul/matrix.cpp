#include "runtime/kernels/matmul/matrix.hpp"

#include "runtime/support/error.hpp"

namespace gcac::matmul {

Matrix::Matrix(std::int64_t rows, std::int64_t columns, std::string_view name)
    : rows_(rows), columns_(columns) {
  if (rows > longest_side || columns > longest_side)
    throw input_error(name, "the shape ({}, {}) has a side beyond the limit of {}", rows, columns,
                      longest_side);
  cpu::require_memory(4.0 * double(rows) * double(columns),
                      formatted("{}, of shape ({}, {}),", name, rows, columns));
  storage_ = cpu::Buffer(sizeof(float) * rows * columns);
}

}  // namespace gcac::matmul
