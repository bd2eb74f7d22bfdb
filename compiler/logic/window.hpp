#pragma once

#include "compiler/logic/optimize.hpp"
#include "compiler/logic/search.hpp"

namespace gcac::logic {

// A part of a circuit that can be resynthesised by itself. Each list is in topological order.
struct Window {
  std::vector<NodeId> leaves;   // Determine all the rest.
  std::vector<NodeId> sources;  // The leaves, and gates over them that must stay. None depends on `gates`.
  std::vector<NodeId> gates;
  std::vector<Signal> outputs;  // The gates that something outside uses.
};

inline constexpr std::size_t max_window_leaves = 12;

// The window of all gates that cost something. It may have any number of leaves.
Window whole_window(const Circuit& circuit);

// A window about the gate `seed`, with many gates for its leaves.
Window window_around(const Circuit& circuit, NodeId seed, std::size_t leaf_limit, Random& random);

// The window as a circuit whose inputs are the sources.
Circuit extract(const Network& network, const Window& window);

}  // namespace gcac::logic
