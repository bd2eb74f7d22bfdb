#pragma once

#include "runtime/prelude/fields.hpp"
#include "runtime/prelude/samples.hpp"

namespace gcac::prelude {

GCAC_INLINE void take_samples(const Sampling& a, const auto& /*share*/) {
  const i64 number = i64(blockIdx.x) * blockDim.x + threadIdx.x;
  if (number < i64(a.columns) * a.rows) take_sample(a, i32(number % a.columns), i32(number / a.columns));
}

}  // namespace gcac::prelude
