// The paper's sequential listing, a chain a thread: a number for each gene and step, and histograms in
// global memory. (Its CUDA listing is no Markov chain.)

#include "tools/gcac-benchmark/xorwow.cu"

extern "C" __global__ void textbook_chains(const unsigned* __restrict__ table, unsigned* visits,
                                           float perturbation, int burn_in, int steps) {
  Xorwow random(1, blockIdx.x, threadIdx.x);
  unsigned state = random.word() % (1u << genes);
  for (int step = 1; step <= burn_in + steps; ++step) {
    unsigned mask = 0;
    for (int gene = 0; gene < genes; ++gene) mask |= unsigned(random.uniform() < perturbation) << gene;
    state = mask != 0 ? state ^ mask : table[state];
    if (step % 5 == 0 && step > burn_in)
      atomicAdd(visits + (step > burn_in + steps / 2 ? 1u << genes : 0) + state, 1u);
  }
}
