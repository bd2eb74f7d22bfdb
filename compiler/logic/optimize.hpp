#pragma once

#include "compiler/logic/network.hpp"

namespace gcac::logic {

// Work is counted, never timed, so a result is the same on every machine.
enum class Effort {
  Map,     // Covers the network with few gates, in linear time. `care` is not used.
  Quick,   // Also resynthesises, for a few hundredths of a second.
  Normal,  // For up to about 0.3 s.
};

struct Circuit {
  Network network;
  std::vector<Signal> outputs;
};

// A network of low cost() whose outputs equal `outputs` wherever `care` is true. It has the same inputs, as
// nodes 1, 2, ..., and no unused gate. An output is complemented only if it is a constant, an input, a kept
// gate or one below it, or if its node is also a plain output.
Circuit optimize(const Network& network, std::span<const Signal> outputs, Signal care = true_signal,
                 Effort effort = Effort::Normal);

}  // namespace gcac::logic
