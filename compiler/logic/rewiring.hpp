#pragma once

#include "compiler/logic/optimize.hpp"
#include "compiler/logic/search.hpp"

namespace gcac::logic {

// The smallest circuit met on a random walk among those that agree with `circuit` on the given patterns.
// The circuit's inputs are its first nodes, and `patterns` has a column for node 0 and for each of them.
// Every gate must be in use. The walk ends when `work` has grown to `limit`.
Circuit rewire(const Circuit& circuit, Columns patterns, Random& random, Work& work, Work limit);

}  // namespace gcac::logic
