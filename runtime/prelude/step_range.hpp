#pragma once

#include "runtime/prelude/scalar.hpp"

namespace gcac::prelude {

enum class Ending : i64 { None, Stop, Failure };

// The steps that one run of a batch takes in one launch. The runtime and the kernel both compile this.
struct StepRange {
  i64 generation, ordinal;  // As in State.
  Ending ending;
  i64 next_row;
  i64* rows;  // Each is its generation and its values. The kernel brings all up to here up to date.
  i64 target, every;
  i64 last;  // The run's last generation has a row too, as has one that stops.
};

}  // namespace gcac::prelude
