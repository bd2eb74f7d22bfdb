#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runtime/io/array.hpp"
#include "runtime/kernels/ssd/chain.hpp"

namespace gcac::ssd {

// Up to here a network has a table, and so a distribution over states and an exact answer.
constexpr int most_tabulated_genes = 24;
constexpr int most_genes = 65536;

// A synchronous Boolean network, as formulas, as a table or as both. Gene g is bit g of a state.
struct Network {
  std::vector<std::string> genes;
  std::size_t inputs = 0;  // The last genes, which had no rule and keep their values.

  std::vector<Gate> gates;
  std::vector<u32> level_ends;
  std::vector<Literal> next;

  std::vector<u32> table;  // The state after each state.

  Circuit circuit() const {
    return {gates.data(), level_ends.data(), next.data(), u32(level_ends.size()),
            u32(1 + genes.size() + gates.size())};
  }
};

// Adds the table to a network of formulas, unless it has too many genes.
void tabulate(Network& network);

// Each state leads to one drawn uniformly.
Network random_network(int genes, std::int64_t seed);

// Checks a user's table. `path` is for messages.
Network network_of_table(std::span<const double> successors, const std::string& path);
Network read_table(io::ArrayReader& reader);

}  // namespace gcac::ssd
