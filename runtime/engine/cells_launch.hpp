#pragma once

// How the work of a rule's general kernels is cut up.

#include "runtime/engine/device.hpp"
#include "runtime/prelude/layout.hpp"

namespace gcac {

using prelude::cell_threads;

Launch cells_launch(const RulePlan& rule, const prelude::Shape& shape);
// For a run of a batch, which has one block.
prelude::Job cells_block_job(const RulePlan& rule, const prelude::Shape& shape);
// Whether it is a stencil that would wait for memory on a CPU, at one step a pass.
bool gains_by_wavefronts(const RulePlan& rule);

}  // namespace gcac
