// The entry points of `gcac soma`. The migration itself is in migration.hpp.

#include "runtime/kernels/soma/migration.hpp"

using gcac::soma::Group;
using gcac::soma::Job;
using gcac::soma::Migrant;
using gcac::soma::Population;

#ifdef __CUDACC__

// An individual a block and a trial point a thread, so the reduction never leaves the block.
extern "C" __global__ void __launch_bounds__(512)
    migrate(Job job, unsigned first, Population before, Population after) {
  extern __shared__ Group rows[];
  __shared__ unsigned long long best;
  Migrant(job, first + blockIdx.x, before, rows, best).move(after);
}

#else

extern "C" void migrate(Job job, unsigned individual, Population before, Population after) {
  Group rows[2 * gcac::soma::groups];
  unsigned long long best = 0;
  Migrant(job, individual, before, rows, best).move(after);
}

#endif
