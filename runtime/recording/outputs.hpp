#pragma once

#include "runtime/recording/run_options.hpp"
#include "runtime/simulation/recorder.hpp"

namespace gcac::run {

// Adds the recorders of each --output. A wrong name or format, or an unwritable file, is refused here.
// `last_generation` may be `never`.
void add_outputs(const Program& program, const State& state, const RunOptions& options,
                 std::int64_t last_generation, Recorders& recorders);

}  // namespace gcac::run
