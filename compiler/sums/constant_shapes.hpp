#pragma once

// Convolutions whose weights and offsets are constants.

#include <optional>

#include "compiler/sums/tables.hpp"
#include "compiler/sums/windows.hpp"

namespace gcac::sums {

struct ConstantShape {
  Factoring factoring;
  double trips = 0;
  double positive = 0, negative = 0;  // The sums of the weights of each sign, without it.
  Bits total = 0;                     // The sum of all.
};

// There is none if the loops are too long to go through, or an offset is far away.
std::optional<ConstantShape> constant_shape(const Program& program, int rank, const Convolutions& nest,
                                            const Convolution& convolution);

Reader convolve(const Convolver& with, const ConstantShape& shape);

}  // namespace gcac::sums
