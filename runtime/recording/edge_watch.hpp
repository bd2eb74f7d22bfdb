#pragma once

#include "runtime/simulation/recorder.hpp"
#include "tools/gcac/runner/run_options.hpp"

namespace gcac::run {

// A pattern this near has reached the edge. With less, debris that lies there would be looked at every step.
inline std::int64_t edge_zone(const Options& options) { return 7 + options.rule_range; }

// Where a grid stands in for Golly's endless plane: says its size, and warns once the pattern reaches its
// edge.
void add_edge_watch(const Program& program, const Options& options, Recorders& recorders);

}  // namespace gcac::run
