#pragma once

// Marsaglia's xorwow, which is cuRAND's default generator, without the seconds that its header takes to
// compile.

#include "runtime/prelude/random.hpp"

class Xorwow {
 public:
  __device__ Xorwow(unsigned long long seed, unsigned first, unsigned second) {
    const gcac::prelude::Block block = gcac::prelude::philox(seed, first, second, 0, 0);
    for (int k = 0; k < 4; ++k) words_[k] = block.word[k];
  }

  __device__ unsigned word() {
    const unsigned mixed = words_[0] ^ words_[0] >> 2;
    for (int k = 0; k < 4; ++k) words_[k] = words_[k + 1];
    words_[4] ^= words_[4] << 4 ^ mixed ^ mixed << 1;
    return words_[4] + (counter_ += 362437);
  }

  __device__ float uniform() { return float(word()) * 0x1p-32f; }

 private:
  unsigned words_[5] = {0, 0, 0, 0, 5783321};
  unsigned counter_ = 0;
};
