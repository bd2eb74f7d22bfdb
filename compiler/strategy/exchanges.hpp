#pragma once

// The strategy for links of the form x ^ d, where d is the same in every cell. Steps with r different powers
// of two for d close over 2^r cells, which a warp holds in its registers.

#include <map>
#include <set>

#include "compiler/strategy/stencil.hpp"

namespace gcac::strategy {

struct ExchangeChain {
  RuleId rule;
  Value distance;
  std::set<Value> partner_loads;
  std::map<Value, bool> side_tests;  // Of x's bit d, with their values in the upper of two partners.
  std::set<FieldId> fields;          // Those that the threads hold.
  std::set<FieldId> written;
  int thread_bits = 0;
};

}  // namespace gcac::strategy
