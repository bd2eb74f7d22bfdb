// A stage of a compiled circuit: a thread takes 32 patterns through the gates that follow this text.
// These are macros because NVRTC is slow to inline thousands of calls.

#define BEGIN_STAGE(slots)                                                              \
  extern "C" __global__ void __launch_bounds__(TILE_WORDS, 2) stage(unsigned* memory) { \
    unsigned* const column = memory + blockIdx.x * (slots * 1ULL * TILE_WORDS) + threadIdx.x;
#define END_STAGE }

#define SLOT(slot) column[slot * 1ULL * TILE_WORDS]

#ifdef __CUDA_ARCH__
#define GATE(name, table, a, b, c) \
  unsigned name;                   \
  asm("lop3.b32 %0, %1, %2, %3, " #table ";" : "=r"(name) : "r"(a), "r"(b), "r"(c))
#else
// For a host compiler, which can check a stage without a GPU.
inline unsigned look_up(unsigned table, unsigned a, unsigned b, unsigned c) {
  unsigned result = 0;
  for (int row = 0; row < 8; ++row)
    if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}
#define GATE(name, table, a, b, c) const unsigned name = look_up(table, a, b, c)
#endif
