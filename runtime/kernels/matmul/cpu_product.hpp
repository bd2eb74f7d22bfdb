#pragma once

#include <functional>

#include "runtime/cpu/processor.hpp"
#include "runtime/kernels/matmul/matrix.hpp"

namespace gcac::matmul {

// Adds a b to c, on all threads. `report` hears the fraction that is done, from one thread.
void multiply_on_cpu(const Matrix& a, const Matrix& b, Matrix& c,
                     const std::function<void(double)>& report = {}, const cpu::Level& level = cpu::level());

}  // namespace gcac::matmul
