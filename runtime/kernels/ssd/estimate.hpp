#pragma once

#include <optional>

#include "runtime/cuda/device.hpp"
#include "runtime/kernels/ssd/network.hpp"

namespace gcac::ssd {

struct SteadyState {
  std::vector<double> probability_on;  // By gene, as is the next.
  std::vector<double> standard_error;
  std::vector<double> states;  // Empty for a network with no table.
  std::string doubt;           // Why the figures may not have converged, or empty.
};

// Keeps a chain's samples within 32 bits.
constexpr std::int64_t most_steps = 10'000'000'000;

constexpr std::int64_t most_chains = 1 << 24;

// At 0 or 1 there is no single steady state.
inline bool mixes(double perturbation) { return perturbation >= 1e-12 && perturbation < 1; }

struct Effort {
  double perturbation = 0;
  std::int64_t seed = 0;
  std::int64_t chains = 4096;
  // For each chain. Without `steps`, ever longer rounds are run until one converges.
  std::optional<std::int64_t> burn_in;
  std::optional<std::int64_t> steps;
  double standard_error = 0.001;  // What the rounds aim for.
};

struct Estimate : SteadyState {
  // The Kolmogorov-Smirnov distance between the halves: of the distribution over states where there is one,
  // and otherwise the largest of any gene's own.
  double distance = 0;
  std::int64_t burn_in = 0;  // As run: rounded up, and with the rounds before the last.
  std::int64_t steps = 0;
  double setup_seconds = 0;
  double run_seconds = 0;
};

// By Markov chains, on the GPU if one is given. The result is the same either way.
Estimate estimate(const Network& network, const Effort& effort, const std::optional<cuda::Device>& gpu);

}  // namespace gcac::ssd
