// A stage of a compiled circuit: a thread takes 32 patterns through the steps that follow this text.
// `offset` counts bytes from the thread's word of slot 0.

// clang-format off
#ifdef __CUDA_ARCH__
// The steps join into one asm statement. NVRTC hands that straight to ptxas, which saves two thirds of its time.
#define STEPS(column) asm volatile("{"
#define LOAD(name, offset) ".reg .b32 " #name "; ld.global.b32 " #name ", [%0+" #offset "];"
#define GATE(name, table, a, b, c) ".reg .b32 " #name "; lop3.b32 " #name ", " #a ", " #b ", " #c ", " #table ";"
#define STORE(offset, name) "st.global.b32 [%0+" #offset "], " #name ";"
#define END_STEPS(column) "}" : : "l"(__cvta_generic_to_global(column)) : "memory");
#else
// What the steps mean, for a host compiler.
inline unsigned look_up(unsigned table, unsigned a, unsigned b, unsigned c) {
  unsigned result = 0;
  for (int row = 0; row < 8; ++row)
    if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}
#define STEPS(column) { unsigned* const words = column;
#define LOAD(name, offset) const unsigned name = words[offset / 4];
#define GATE(name, table, a, b, c) const unsigned name = look_up(table, a, b, c);
#define STORE(offset, name) words[offset / 4] = name;
#define END_STEPS(column) }
#endif

#define BEGIN_STAGE(slots)                                                                   \
  extern "C" __global__ void __launch_bounds__(TILE_WORDS, 2) stage(unsigned* memory) {      \
    unsigned* const column = memory + blockIdx.x * (slots * 1ULL * TILE_WORDS) + threadIdx.x; \
    STEPS(column)
#define END_STAGE END_STEPS(column) }
// clang-format on
