#pragma once

#include "runtime/recording/run_options.hpp"
#include "runtime/simulation/start.hpp"

namespace gcac::run {

// The recorder of --checkpoint. `last_generation` may be `never`.
std::unique_ptr<Recorder> checkpointer(const Program& program, const Start& start, const RunOptions& options,
                                       std::int64_t last_generation);

// "; continue with --resume FILE"
std::string resume_advice(const std::string& path);

// For a run that asks for no checkpoint. If it runs out of memory, this saves one in the current folder.
std::unique_ptr<Recorder> rescue_checkpointer(const Start& start);

}  // namespace gcac::run
