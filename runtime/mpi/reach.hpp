#pragma once

// How far a rule's links go along the last axis, by interval arithmetic on the code that computes them.

#include <vector>

#include "runtime/engine/split.hpp"

namespace gcac::mpi {

// In order, and apart from each other.
using Spans = std::vector<Span>;

// A link from position p leads to slope * p + low at the least, and to slope * p + high at the most.
struct Reach {
  double slope = 0;
  double low = 0;
  double high = 0;
  bool wraps = false;  // Modulo the length of the grid that it leads to.

  // Where the links from a span can land in a grid of that length.
  Spans from(Span span, std::int64_t length) const;
};

// Of each link, for cells in `span` of the rule's grid. With `now`, central variables and the generation are
// taken as they are; otherwise they may come to hold anything.
std::vector<Reach> reaches_of(const Program& program, const RulePlan& rule, const State& state, Span span,
                              bool now);

// The positions of either, in whole multiples of `grain` but for the last before `length`.
Spans united(Spans a, const Spans& b, std::int64_t grain, std::int64_t length);
Spans within(const Spans& spans, Span window);

}  // namespace gcac::mpi
