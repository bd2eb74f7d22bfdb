#pragma once

// The moves of a patch as calls, for a step that has many moves of many rows.

#include "runtime/prelude/strips_of_bits.hpp"

namespace gcac::prelude {

template <int dx, int Rows, class S>
GCAC_OUT_OF_LINE Bits<Rows> call_shifted(const Bits<Rows>& patch, const S& strip) {
  return shifted<dx>(patch, strip);
}

template <int rows, int Rows, class S>
GCAC_OUT_OF_LINE Bits<Rows> call_from_row(const Bits<Rows>& patch, const S& strip) {
  return from_row<rows>(patch, strip);
}

}  // namespace gcac::prelude
