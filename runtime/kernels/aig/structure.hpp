#pragma once

// Levels and clusters.

#include "runtime/kernels/aig/circuit.hpp"

namespace gcac::aig {

// For each variable, the number of gates on the longest path to it from an input or a latch.
std::vector<std::uint32_t> levels_of(const Circuit& circuit);

// Some literals with all that they depend on in any cycle, which can therefore be simulated by itself.
struct Cluster {
  std::uint32_t first = 0, count = 0;  // Which of the literals.
  std::vector<Variable> cone;          // Depth first. A gate comes after its fanins.
};

Cluster single_cluster(const Circuit& circuit, std::span<const Literal> literals);

// At most 17 clusters, which repeat the logic that they share; or one, if the largest would be most of the
// whole.
std::vector<Cluster> clusters_of(const Circuit& circuit, std::span<const Literal> literals);

// The text of --info.
std::string describe(const Circuit& circuit);

}  // namespace gcac::aig
