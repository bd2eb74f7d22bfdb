#pragma once

// What the host and the compiled migration agree on.

#include "runtime/prelude/scalar.hpp"

namespace gcac::soma {

using prelude::f32;
using prelude::u32;
using prelude::u64;

enum class Strategy : u32 { AllToAll, AllToOne, AllToAllAdaptive };

// One call of Philox settles this many dimensions, so rows of positions are padded to a multiple of it.
constexpr u32 group_size = 8;

struct Job {
  u64 seed;
  Strategy strategy;
  u32 migration;  // Number 0 scatters the population.
  u32 population;
  u32 leader;
  u32 steps;      // Of a journey.
  u32 threshold;  // PRT * 2^16
  u32 batch;      // How many journeys a thread group takes at once. It has no effect on the result.
  f32 step;
  f32 low, high;
};

struct Population {
  f32* positions;
  f32* costs;
};

}  // namespace gcac::soma
