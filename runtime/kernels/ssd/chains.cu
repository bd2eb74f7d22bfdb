// The kernels of `gcac ssd`. The chains themselves are in chain.hpp.

#include "runtime/kernels/ssd/chain.hpp"

using namespace gcac::ssd;

// A chain a thread. Shared memory holds a window of masks for each thread, then the table and a histogram.
extern "C" __global__ void walk_small_table(Job job, const u32* table, u64* states, u32* ones, u64* visits) {
  extern __shared__ u64 memory[];
  const u32 size = 1u << job.genes, chain = blockIdx.x * blockDim.x + threadIdx.x;
  u32* masks = reinterpret_cast<u32*>(memory);
  u32* near_table = masks + window_steps * blockDim.x;
  u32* histogram = near_table + size;
  for (u32 state = threadIdx.x; state < size; state += blockDim.x) {
    near_table[state] = table[state];
    histogram[state] = 0;
  }
  __syncthreads();
  if (chain < job.chains)
    states[chain] = walk_table(job, chain, u32(states[chain]), near_table, masks + threadIdx.x, blockDim.x,
                               ones, [&](u32 state) { atomicAdd(histogram + state, 1u); });
  __syncthreads();
  for (u32 state = threadIdx.x; state < size; state += blockDim.x)
    if (histogram[state] != 0) atomicAdd(visits + state, u64(histogram[state]));
}

// The same where only the masks fit.
extern "C" __global__ void walk_large_table(Job job, const u32* __restrict__ table, u64* states, u32* ones,
                                            u64* visits) {
  extern __shared__ u64 memory[];
  const u32 chain = blockIdx.x * blockDim.x + threadIdx.x;
  if (chain < job.chains)
    states[chain] =
        walk_table(job, chain, u32(states[chain]), table, reinterpret_cast<u32*>(memory) + threadIdx.x,
                   blockDim.x, ones, [&](u32 state) { atomicAdd(visits + state, u64(1)); });
}

// A bundle a block, which works in shared memory.
extern "C" __global__ void walk_small_circuit(Job job, Circuit circuit, u64* states, u32* ones) {
  extern __shared__ u64 memory[];
  Bundle(job, circuit, blockIdx.x, memory).walk(states, ones);
}

// The same where a bundle does not fit there.
extern "C" __global__ void walk_large_circuit(Job job, Circuit circuit, u64* states, u32* ones, u64* memory,
                                              u64 words) {
  Bundle(job, circuit, blockIdx.x, memory + blockIdx.x * words).walk(states, ones);
}
