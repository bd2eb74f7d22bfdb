#pragma once

// The format is described in docs/checkpoints.md. Every later release must open what this one writes.

#include "runtime/io/input_bytes.hpp"
#include "runtime/simulation/start.hpp"

namespace gcac::run {

void save_checkpoint(const std::string& path, Simulation& simulation, std::optional<std::int64_t> steps,
                     const Averages* averages = nullptr);

// `bytes` are those of the file setup.resume. Parameters and a seed in the setup must agree with it,
// but for its `changes`.
Start start_from_checkpoint(const Program& program, const Setup& setup, io::InputBytes bytes);

// That of its program. Empty, unless the file is a checkpoint that can be read.
std::string identity_of_checkpoint(const std::string& path);
// Nothing, unless the file is a checkpoint that can be read.
std::optional<std::int64_t> generation_of_checkpoint(const std::string& path);

}  // namespace gcac::run
