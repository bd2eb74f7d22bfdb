#pragma once

// Adders for sums over neighbours, in which cells share the sums of the rows or columns that they have in
// common.

#include <functional>
#include <map>

#include "compiler/strategy/adders.hpp"
#include "runtime/core/program.hpp"

namespace gcac::strategy {

// Which inputs of the network are another node at an offset.
using Origins = std::map<logic::NodeId, std::pair<logic::NodeId, Coordinates>>;
using Translate = std::function<logic::Signal(logic::Signal, const Coordinates&)>;

// The lowest `width` bits of the sum.
std::vector<logic::Signal> neighborhood_total(logic::Network& network, WeightedSum sum, int width,
                                              const Origins& origins, const Translate& translate);

}  // namespace gcac::strategy
