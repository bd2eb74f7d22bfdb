#pragma once

// Kernels that do one thing as fast as a CPU can. Threads share the tasks, and a task of arithmetic leaves
// its result and how many lanes it had.

#include "runtime/prelude/vectors_cpu.hpp"

namespace gcac::prelude {

struct CeilingArguments {
  u32* out;
  const u32* in;
  i64 tasks, size;  // A task's words to copy, or its rounds of 12 operations.
};

// Enough independent chains to hide the latency, and few enough for the registers.
template <class Vector, class Operation>
GCAC_INLINE void run_chains(const CeilingArguments& a, Share share, Operation operation) {
  constexpr int count = 12;
  for (i64 task = share.begin(a.tasks); task < share.end(a.tasks); ++task) {
    Vector chains[count];
    for (int k = 0; k < count; ++k) chains[k] = __builtin_convertvector(word_of(&a.in[k]), Vector);
    for (i64 round = 0; round < a.size; ++round) {
      GCAC_UNROLL
      for (int k = 0; k < count; ++k)
        chains[k] = operation(chains[k], chains[(k + 5) % count], chains[(k + 6) % count]);
    }
    Word sum = {};
    for (const Vector& chain : chains) sum += __builtin_convertvector(chain, Word);
    a.out[2 * task] = sum[a.in[0]];
    a.out[2 * task + 1] = own_lanes;
  }
}

GCAC_KERNEL(copy, CeilingArguments, 1) {
  const Share share = GCAC_SHARE;
  const i64 begin = share.begin(a.tasks) * a.size, end = share.end(a.tasks) * a.size;
  __builtin_memcpy(a.out + begin, a.in + begin, (end - begin) * sizeof(u32));
}

GCAC_KERNEL(logic, CeilingArguments, 1) {
  run_chains<Word>(a, GCAC_SHARE, [](Word own, Word second, Word third) { return own ^ (second | ~third); });
}

GCAC_KERNEL(multiply_add, CeilingArguments, 1) {
  using Reals = f32 __attribute__((vector_size(sizeof(Word))));
  const f32 one = f32(a.in[1]);
  run_chains<Reals>(a, GCAC_SHARE,
                    [one](Reals own, Reals /*second*/, Reals /*third*/) { return own * one + one; });
}

}  // namespace gcac::prelude
