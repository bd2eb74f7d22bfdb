#pragma once

// Separates what a nest adds up into convolutions: sums, over the trips, of a weight that depends only on the
// counters times a term that depends only on the cell that they lead to.

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "compiler/ir/builder.hpp"
#include "compiler/sums/nests.hpp"

namespace gcac::sums {

// All terms that have the same weights. The values are in Convolutions::code.
struct Convolution {
  Value weight;
  std::array<Value, 3> offset;  // From the rule's cell to the term's; none stands for 0.
  std::vector<Value> terms;     // With none, only the sum of the weights is wanted.
  bool is_constant = true;      // Otherwise parameters decide the weights or the offsets.
};

// `factor`, which is the rule's own, times the result of one convolution for one of its terms.
struct Summand {
  Value factor;
  std::size_t convolution = 0, term = 0;
};

struct Convolutions {
  struct Loop {
    Value counter, first, last;
  };

  Code code;  // Without regions.
  std::vector<passes::Facts> facts;
  std::vector<Loop> loops;                   // Outermost first.
  std::map<Value, int> positions;            // The coordinates of a term's cell, with their axes.
  std::map<Value, Value> earlier;            // What the rule computed before the nest, and where.
  std::vector<Convolution> convolutions;     //
  std::vector<std::vector<Summand>> totals;  // For each element of each accumulator.

  // If there is one, the totals are right only in the cells where it holds.
  Value guard;

  // Computes a value in other code. `known` has the values that are there already, and gains more.
  Value copy(Value value, ir::Builder& out, std::map<Value, Value>& known) const;
};

// The ranges that fields and variables keep unless a file or a parameter breaks them, by id.
struct LikelyRanges {
  std::vector<passes::Range> fields, variables;
};

// `likely` is called only if the declared types are not enough.
std::optional<Convolutions> separate(passes::Context& context, const Nest& nest,
                                     const std::function<LikelyRanges()>& likely);

}  // namespace gcac::sums
