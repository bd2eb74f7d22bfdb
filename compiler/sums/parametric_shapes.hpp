#pragma once

// Convolutions whose weights or offsets follow from parameters. `setup` works out their shapes, and leaves
// those that are very small or very large to the rule as it was written.

#include "compiler/sums/tables.hpp"

namespace gcac::sums {

bool has_parametric_shape(int rank, const Convolutions& nest, const Convolution& convolution);

Reader convolve(const Convolver& with);

}  // namespace gcac::sums
