#pragma once

#include "runtime/recording/run_options.hpp"
#include "runtime/simulation/start.hpp"

namespace gcac::run {

// The recorder of --checkpoint. `last_generation` may be `never`.
std::unique_ptr<Recorder> checkpointer(const Program& program, const Start& start, const RunOptions& options,
                                       std::int64_t last_generation);

// "; continue with --resume FILE"
std::string resume_advice(const std::string& path);

}  // namespace gcac::run
