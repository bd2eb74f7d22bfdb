#pragma once

#include "runtime/engine/workspace.hpp"

namespace gcac {

// Whether each of our cells has a count that its stage allows.
bool holds(const Timer& timer, const Program& program, Workspace& workspace);

}  // namespace gcac
