#pragma once

#include "compiler/logic/network.hpp"

namespace gcac::logic {

inline constexpr int max_table_inputs = 12;

// Entry r is the value where each input i is bit i of r.
using TruthTable = std::vector<bool>;

// Adds gates that compute each table, of 2^inputs.size() entries, wherever `care` is true. An empty `care`
// is true everywhere. The outputs share their sub-functions; optimize() shrinks them further.
std::vector<Signal> synthesize(Network& network, std::span<const Signal> inputs,
                               std::span<const TruthTable> tables, const TruthTable& care = {});

}  // namespace gcac::logic
