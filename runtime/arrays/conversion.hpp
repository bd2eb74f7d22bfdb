#pragma once

// The arguments of the kernels in conversions.cu. The runtime and the kernels both compile this.

#include "runtime/prelude/stored_cells.hpp"

namespace gcac::prelude {

// One element of each cell, in someone's array. Strides count bytes.
struct PlainCells {
  i64 address, stride_x, stride_y, stride_z;
  NumberType type;
};

// What a check found, in the field's own type. Of reals, it holds the bits.
struct Survey {
  i64 lowest, highest;
  i64 even;          // Some even value, or else 1.
  i64 first_misfit;  // Numbered in C order.
};

struct Conversion {
  Shape shape;
  StoredCells stored;
  PlainCells plain;
  NumberType type;  // The field's own, whose integers are within these.
  i64 lowest, highest;
  i64 element, elements;
  Survey* survey;
};

// A cell that is in this stage, with a count in this range, is as a timer has it.
struct TimerStage {
  i64 number, low, high;
};

struct TimerTest {
  Shape shape;
  StoredCells stage, counter;
  const TimerStage* stages;
  i64 count;
  i64* is_broken;
};

}  // namespace gcac::prelude
