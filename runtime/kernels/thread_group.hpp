#pragma once

// Lets one text serve both targets. A thread group is a block's threads on the GPU, and one thread on the
// CPU:
//   for (u32 item = thread_group::member(); item < count; item += thread_group::size()) ...

#include "runtime/prelude/scalar.hpp"

namespace gcac::thread_group {

using prelude::u32;
using prelude::u64;

#ifdef __CUDACC__
GCAC_INLINE u32 member() { return threadIdx.x; }
GCAC_INLINE u32 size() { return blockDim.x; }
GCAC_INLINE void wait() { __syncthreads(); }
GCAC_INLINE void set_bits(u64& word, u64 bits) { atomicOr(&word, bits); }
GCAC_INLINE void keep_lowest(u64& word, u64 value) { atomicMin(&word, value); }
#else
GCAC_INLINE u32 member() { return 0; }
GCAC_INLINE u32 size() { return 1; }
GCAC_INLINE void wait() {}
GCAC_INLINE void set_bits(u64& word, u64 bits) { word |= bits; }
GCAC_INLINE void keep_lowest(u64& word, u64 value) { word = prelude::minimum(word, value); }
#endif

}  // namespace gcac::thread_group
