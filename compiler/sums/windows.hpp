#pragma once

// Factors a constant kernel into sums over windows, or over prefixes of rows. This is arithmetic on offsets,
// and knows nothing of code.

#include <cstdint>
#include <vector>

#include "runtime/core/program.hpp"

namespace gcac::sums {

// A multiple of a stage's value at an offset.
struct Tap {
  Coordinates offset = {};
  std::int64_t weight = 1;
  std::size_t stage = 0;
};
using Taps = std::vector<Tap>;

// A value for each cell, made by one pass.
struct Stage {
  // A Prefix is the sum of the terms before the cell in its row. A Window is the sum of `length` cells of an
  // earlier stage, from this one on.
  enum class Kind : std::uint8_t { Terms, Prefix, Window };

  Kind kind = Kind::Terms;
  std::size_t source = 0;
  Coordinates direction = {};
  std::int64_t length = 1;
  bool is_used = false;
  Coordinates low = {}, high = {};  // The offsets at which it is needed.
};

struct Factoring {
  std::vector<Stage> stages = {{}};  // The first is the terms, and only the second may be a prefix.
  Taps taps;                         // Their sum is the convolution.
  double cost = 0;                   // In loads a cell.
};

// More taps of one stage than this are gathered in a pass of their own.
constexpr std::size_t most_unrolled_taps = 16;

// The taps are of stage 0, in any order, and may repeat an offset.
Factoring factor(Taps kernel, int rank);

}  // namespace gcac::sums
