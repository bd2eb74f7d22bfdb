#pragma once

// Source text to machine code, through the disk cache. A hit neither loads NVRTC nor starts a compiler.
// A missing compiler is a machine error, and source that it rejects is a bug. Threads may call these at once.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gcac::jit {

struct CudaOptions {
  bool ptx = false;   // PTX, which later GPUs can load too, in place of a CUBIN.
  bool fuse = false;  // Let a * b + c become one rounding, and so differ from the CPU. fmaf always fuses.
  std::vector<std::string> extra;  // For NVRTC: "-DTILE=8", "--maxrregcount=128".
};

// What ptxas reports of one kernel.
struct KernelResources {
  std::string name;
  int registers = 0;
  int stack_bytes = 0;
  int spill_bytes = 0;
};

struct CudaCode {
  std::string image;                     // For cuda::Binary.
  std::vector<KernelResources> kernels;  // Empty for PTX.
};

// C++20 with no headers, for `sm` (90 for an H100). Needs no GPU. A GPU newer than NVRTC gets PTX.
CudaCode compile_cuda(std::string_view source, int sm, const CudaOptions& options = {});

// C++20 to a shared object for cpu::Library. It may call the C library, but not throw or use libstdc++'s
// compiled parts. `march` is "native" or one of cpu::levels().
std::string compile_cpp(std::string_view source, std::string_view march = "native",
                        const std::vector<std::string>& extra = {});

// Why the function above would find no compiler, or nothing if it would find one. These are quick.
std::optional<std::string> why_no_nvrtc();
std::optional<std::string> why_no_cpp_compiler();

struct Nvrtc {
  std::string path;
  int version = 0;         // 13000 for 13.0.
  std::vector<int> archs;  // Ascending.
};
// Of several, the first that suits the driver and such a card is used. An `sm` of 0 is any card.
Nvrtc describe_nvrtc(int sm = 0);
// A machine error, with what to install, unless there is one that does.
void require_nvrtc_for(int sm);

struct CppCompiler {
  std::string command;
  std::string version;
};
CppCompiler describe_cpp_compiler();

// The paths of one of the CUDA toolkit's libraries ("nvrtc", "cublas"), the likeliest first.
std::vector<std::string> find_cuda_libraries(std::string_view name);

// Has find_cuda_libraries look there, after LD_LIBRARY_PATH and before the toolkits.
void add_cuda_folder(const std::string& folder);

}  // namespace gcac::jit
