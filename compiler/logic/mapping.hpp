#pragma once

#include "compiler/logic/optimize.hpp"

namespace gcac::logic {

// Covers the outputs' cone with few gates, and changes the function of no node. Every kept gate survives,
// used or not, so that resynthesis can still turn to it.
Circuit map_to_luts(const Network& network, std::span<const Signal> outputs);

}  // namespace gcac::logic
