#pragma once

// The passes that every way of computing a convolution shares.

#include <functional>

#include "compiler/sums/convolutions.hpp"
#include "compiler/sums/scratch.hpp"

namespace gcac::sums {

// Larger shapes are left as they were written. Where parameters give the shape, these choose the tables'
// types.
constexpr std::int64_t farthest_offset = (1 << 14) - 1, most_trips = 1 << 22;

// Gives a rule the result of a convolution for one of its terms.
using Reader = std::function<Value(Coder&, std::size_t term)>;

// The taps of a gather, as arrays.
struct TapList {
  std::array<VariableId, 3> offsets;
  VariableId weights, count;
};

// Computes one convolution.
struct Convolver {
  Scratch& scratch;
  const Convolutions& nest;
  const Convolution& convolution;

  // Of a sum of any of the terms, whose positive and negative weights add up to at most these.
  passes::Range range(double positive, double negative = 0) const;

  // The term of the cell at the current one's coordinates, plus an origin if there is one.
  Value term_at(Coder& out, std::size_t term, const Padding* padding = nullptr) const;
  Table terms(const Padding& padding) const;
  // Each of these two holds sums in the range. A modular one holds any, modulo a power of two beyond the
  // range's size.
  Table exact(const std::string& name, const Padding& padding, const passes::Range& sums) const;
  Table modular(const std::string& name, const Padding& padding, const passes::Range& sums) const;
  // For each cell, the terms before it in its row. It is modular, and a cell wider.
  Table prefix(const Table& source, const passes::Range& sums) const;
  // The sum of the taps. It is modular, and has no margin.
  Table gather(const Table& source, const TapList& taps, const passes::Range& sums) const;
};

// The number in the range that is congruent to a sum of values of modular tables.
Value lifted(Coder& out, Value residue, const passes::Range& sums);

}  // namespace gcac::sums
