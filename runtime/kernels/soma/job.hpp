#pragma once

// What the host and the compiled migration agree on.

#include "runtime/prelude/scalar.hpp"

namespace gcac::soma {

using prelude::f32;
using prelude::f64;
using prelude::u32;
using prelude::u64;
using prelude::u8;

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
};

template <class Real>
struct alignas(2 * sizeof(Real)) Range {
  Real low, high;
};

// What every migration shares, in the precision of the cost.
template <class Real>
struct Search {
  Real step;
  Range<Real> range;          // Of every coordinate,
  const Range<Real>* ranges;  // unless each has its own. These are padded as a row is.
  const u8* data;             // The cost's.
};

template <class Real>
struct Population {
  Real* positions;
  Real* costs;
};

}  // namespace gcac::soma
