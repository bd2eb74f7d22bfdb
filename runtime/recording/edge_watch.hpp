#pragma once

#include "runtime/simulation/recorder.hpp"
#include "runtime/simulation/setup.hpp"

namespace gcac::run {

// Where a grid stands in for Golly's endless plane: says its size, and warns once the pattern reaches its
// edge.
void add_edge_watch(const Program& program, const Setup& setup, Recorders& recorders);

}  // namespace gcac::run
