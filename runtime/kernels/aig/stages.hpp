#pragma once

#include "runtime/jit/compile.hpp"
#include "runtime/kernels/aig/schedule.hpp"

namespace gcac::aig {

// The words that a slot has in a tile of memory, and the threads of a stage's block.
inline constexpr int tile_words = 128;

// Compiles a schedule, with rounds of 1, to kernels named "stage" that run one after another. Within a stage
// values are in registers. Cutting the code up bounds ptxas's time, which grows faster than a kernel's
// length, lets all cores compile, and keeps a kernel in the instruction cache.
std::vector<jit::CudaCode> compile_stages(const Schedule& schedule, int sm);

}  // namespace gcac::aig
