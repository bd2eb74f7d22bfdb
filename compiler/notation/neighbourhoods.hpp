#pragma once

// The neighbourhoods of Larger than Life, which follow the N of its rule strings.

#include "compiler/notation/rule_string.hpp"

namespace gcac::notation {

struct WideNeighbourhood {
  std::string spelling;  // Without the N.
  std::string declarations;
  std::string count;  // As step_by_count takes it.
  int highest = 0;    // The count's limit.
  int crowded = 0;    // The count where all cells are live. Negative weights make it less than the limit.
  bool is_weighted = false;  // Then the weights say whether the cell itself counts, and M does not.
};

// `text` is in lower case: "m", "+", "@891891" or "w111101111,01".
WideNeighbourhood wide_neighbourhood(std::string_view text, int range, int states, const RuleString& rule);

}  // namespace gcac::notation
