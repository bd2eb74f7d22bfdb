#pragma once

#include "runtime/kernels/ssd/estimate.hpp"

namespace gcac::ssd {

struct ExactAnswer : SteadyState {
  std::int64_t iterations = 0;
  double residual = 0;  // How much of the probability one more iteration would move.
};

// Iterates the whole distribution, on the CPU. The network must have a table.
ExactAnswer solve_exactly(const Network& network, double perturbation);

}  // namespace gcac::ssd
