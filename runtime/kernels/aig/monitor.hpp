#pragma once

// What the ways of simulating share.

#include "runtime/kernels/aig/instruction.hpp"
#include "runtime/kernels/aig/simulation.hpp"
#include "runtime/support/embedded.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac {

std::span<const EmbeddedFile> aig_files();

namespace aig {

// The circuit with gates that watch the constraints and the bad states. Its outputs are the results() of the
// original, and last a failure, so a kernel has only outputs to think of.
Circuit with_monitor(const Circuit& circuit);

// A total for each output of such a circuit, before and after a run.
std::vector<u64> initial_totals(std::size_t outputs);
Tally tally_of(const std::vector<u64>& totals, const Trials& trials);

// One of this folder's .cu files, ready for NVRTC.
std::string kernel_source(std::string_view name);

}  // namespace aig
}  // namespace gcac
