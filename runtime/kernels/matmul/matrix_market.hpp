#pragma once

// NIST's Matrix Market exchange format.

#include "runtime/kernels/matmul/matrix.hpp"

namespace gcac::matmul {

// Coordinate or array; real, integer or pattern; general, symmetric or skew-symmetric. An entry that is
// given twice counts as the sum.
Matrix parse_matrix_market(std::string bytes, const std::string& name);

// As a general array of reals.
void write_matrix_market(const Matrix& matrix, const std::string& path);

}  // namespace gcac::matmul
