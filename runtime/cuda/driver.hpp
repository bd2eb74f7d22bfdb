#pragma once

// The part of CUDA's driver API that gcac calls. Its binary interface is frozen, so it is declared here
// and the build needs no toolkit; a test compares it with cuda.h. Everyone else uses device.hpp.

#include <cstddef>
#include <cstdint>
#include <string>

namespace gcac::cuda {

using Address = std::uint64_t;
using Handle = void*;

// CUmemAllocationProp, for a GPU's own memory.
struct MemoryKind {
  int pinned = 1, shareable = 0, on_device = 1, device = 0;
  std::uint64_t unused[2] = {};
};

// CUmemAccessDesc.
struct MemoryAccess {
  int on_device = 1, device = 0, read_write = 3;
};

// Name in cuda.h, suffix of the symbol, parameters.
#define GCAC_DRIVER_FUNCTIONS(X)                                                                      \
  X(cuInit, "", unsigned)                                                                             \
  X(cuDriverGetVersion, "", int*)                                                                     \
  X(cuGetErrorString, "", int, const char**)                                                          \
  X(cuDeviceGetCount, "", int*)                                                                       \
  X(cuDeviceGet, "", int*, int)                                                                       \
  X(cuDeviceGetName, "", char*, int, int)                                                             \
  X(cuDeviceGetAttribute, "", int*, int, int)                                                         \
  X(cuDevicePrimaryCtxRetain, "", Handle*, int)                                                       \
  X(cuDevicePrimaryCtxRelease, "_v2", int)                                                            \
  X(cuCtxGetCurrent, "", Handle*)                                                                     \
  X(cuCtxSynchronize, "", void)                                                                       \
  X(cuCtxSetCurrent, "", Handle)                                                                      \
  X(cuStreamCreate, "", Handle*, unsigned)                                                            \
  X(cuStreamDestroy, "_v2", Handle)                                                                   \
  X(cuStreamSynchronize, "", Handle)                                                                  \
  X(cuMemGetInfo, "_v2", std::size_t*, std::size_t*)                                                  \
  X(cuMemAlloc, "_v2", Address*, std::size_t)                                                         \
  X(cuMemFree, "_v2", Address)                                                                        \
  X(cuMemGetAllocationGranularity, "", std::size_t*, const MemoryKind*, int)                          \
  X(cuMemAddressReserve, "", Address*, std::size_t, std::size_t, Address, std::uint64_t)              \
  X(cuMemAddressFree, "", Address, std::size_t)                                                       \
  X(cuMemCreate, "", std::uint64_t*, std::size_t, const MemoryKind*, std::uint64_t)                   \
  X(cuMemRelease, "", std::uint64_t)                                                                  \
  X(cuMemMap, "", Address, std::size_t, std::size_t, std::uint64_t, std::uint64_t)                    \
  X(cuMemUnmap, "", Address, std::size_t)                                                             \
  X(cuMemSetAccess, "", Address, std::size_t, const MemoryAccess*, std::size_t)                       \
  X(cuMemsetD8Async, "", Address, unsigned char, std::size_t, Handle)                                 \
  X(cuMemsetD32Async, "", Address, unsigned, std::size_t, Handle)                                     \
  X(cuMemcpyHtoD, "_v2", Address, const void*, std::size_t)                                           \
  X(cuMemcpyDtoH, "_v2", void*, Address, std::size_t)                                                 \
  X(cuMemcpyHtoDAsync, "_v2", Address, const void*, std::size_t, Handle)                              \
  X(cuMemcpyDtoHAsync, "_v2", void*, Address, std::size_t, Handle)                                    \
  X(cuMemcpyDtoDAsync, "_v2", Address, Address, std::size_t, Handle)                                  \
  X(cuModuleLoadData, "", Handle*, const void*)                                                       \
  X(cuModuleUnload, "", Handle)                                                                       \
  X(cuModuleGetFunction, "", Handle*, Handle, const char*)                                            \
  X(cuFuncGetAttribute, "", int*, int, Handle)                                                        \
  X(cuFuncSetAttribute, "", Handle, int, int)                                                         \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, "", int*, Handle, int, std::size_t)                  \
  X(cuLaunchKernel, "", Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    Handle, void**, void**)                                                                           \
  X(cuEventCreate, "", Handle*, unsigned)                                                             \
  X(cuEventDestroy, "_v2", Handle)                                                                    \
  X(cuEventRecord, "", Handle, Handle)                                                                \
  X(cuEventSynchronize, "", Handle)                                                                   \
  X(cuEventElapsedTime, "", float*, Handle, Handle)

struct Driver {
#define GCAC_DECLARE(name, suffix, ...) int (*name)(__VA_ARGS__) = nullptr;
  GCAC_DRIVER_FUNCTIONS(GCAC_DECLARE)
#undef GCAC_DECLARE
  // Why the table is not filled, or empty.
  std::string problem;
  bool is_installed = true;
};

namespace result {
constexpr int success = 0;
constexpr int invalid_value = 1;
constexpr int out_of_memory = 2;
constexpr int no_device = 100;
constexpr int invalid_image = 200;
constexpr int no_binary_for_gpu = 209;
constexpr int unsupported_ptx_version = 222;
constexpr int not_found = 500;
constexpr int illegal_address = 700;
constexpr int launch_out_of_resources = 701;
constexpr int launch_timeout = 702;
constexpr int misaligned_address = 716;
}  // namespace result

namespace attribute {
constexpr int multiprocessors = 16;
constexpr int has_watchdog = 17;
constexpr int sm_major = 75;
constexpr int sm_minor = 76;
constexpr int shared_per_block = 97;
constexpr int has_virtual_memory = 102;

constexpr int kernel_static_shared = 1;
constexpr int kernel_dynamic_shared = 8;
}  // namespace attribute

Driver load_driver(const char* library);

// The table that every call goes through. It is loaded on first use.
const Driver& driver();
// For tests. Null brings back the real one.
void replace_driver(const Driver* table);

std::string describe(int code);
// Throws unless `code` is success. `doing` completes "the GPU failed to ...".
void check(int code, const char* doing);

}  // namespace gcac::cuda
