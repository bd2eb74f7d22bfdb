// Kernels that do one thing as fast as the card can. Eight independent chains a thread hide the latency.

__device__ __forceinline__ unsigned parity(unsigned a, unsigned b, unsigned c) {
  // Written out so that the compiler cannot cancel terms.
  unsigned result;
  asm("lop3.b32 %0, %1, %2, %3, 0x96;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
  return result;
}

extern "C" __global__ void logic(unsigned* out, int rounds) {
  unsigned chains[8];
  for (int k = 0; k < 8; ++k) chains[k] = (threadIdx.x + k) * 0x9E3779B9;
  for (int round = 0; round < rounds; ++round)
#pragma unroll
    for (int k = 0; k < 64; ++k)
      chains[k % 8] = parity(chains[k % 8], chains[(k + 3) % 8], chains[(k + 5) % 8]);
  unsigned sum = 0;
  for (const unsigned chain : chains) sum += chain;
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

extern "C" __global__ void multiply_add(float* out, int rounds, float factor) {
  float chains[8];
  for (int k = 0; k < 8; ++k) chains[k] = threadIdx.x + k;
#pragma unroll 4
  for (int round = 0; round < rounds; ++round)
#pragma unroll
    for (int k = 0; k < 64; ++k) chains[k % 8] = fmaf(chains[k % 8], factor, 1.0f);
  float sum = 0;
  for (const float chain : chains) sum += chain;
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// Each lane stays in its own bank of the table.
extern "C" __global__ void look_up(unsigned* out, int rounds) {
  __shared__ unsigned table[1024];
  for (unsigned at = threadIdx.x; at < 1024; at += blockDim.x) table[at] = 4 * ((at + 32) % 1024);
  __syncthreads();
  unsigned chains[8];
  for (int k = 0; k < 8; ++k) chains[k] = 4 * (threadIdx.x + 32 * k);
  for (int round = 0; round < rounds; ++round)
#pragma unroll
    for (int k = 0; k < 64; ++k)
      chains[k % 8] =
          *reinterpret_cast<const unsigned*>(reinterpret_cast<const char*>(table) + chains[k % 8]);
  unsigned sum = 0;
  for (const unsigned chain : chains) sum += chain / 4;
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

extern "C" __global__ void nothing() {}
