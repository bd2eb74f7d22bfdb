// Where a toolkit is installed, our declarations of the driver's interface are held against its header.

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "runtime/cuda/driver.hpp"

#if __has_include(<cuda.h>)
#include <cuda.h>

namespace gcac::cuda {
namespace {

template <class... Ours, class... Theirs>
constexpr bool same_parameters(int (*)(Ours...), CUresult (*)(Theirs...)) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
  return ((sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>)&&...);
}

// cuda.h picks each function's version by a macro. CUDA 12.8 renewed one, whose first version we keep.
#define GCAC_EXPANDED(name) #name
#define GCAC_COMPARE(name, suffix, ...)                                                \
  static_assert(same_parameters(static_cast<int (*)(__VA_ARGS__)>(nullptr), &::name)); \
  static_assert(std::string_view(#name suffix) == GCAC_EXPANDED(name) ||               \
                std::string_view(#name) == "cuEventElapsedTime");
GCAC_DRIVER_FUNCTIONS(GCAC_COMPARE)

static_assert(sizeof(MemoryKind) == sizeof(CUmemAllocationProp) &&
              sizeof(MemoryAccess) == sizeof(CUmemAccessDesc));
static_assert(offsetof(MemoryKind, device) == offsetof(CUmemAllocationProp, location.id));
static_assert(MemoryKind().pinned == CU_MEM_ALLOCATION_TYPE_PINNED);
static_assert(MemoryKind().on_device == CU_MEM_LOCATION_TYPE_DEVICE);
static_assert(MemoryAccess().read_write == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
static_assert(result::invalid_value == CUDA_ERROR_INVALID_VALUE);
static_assert(result::out_of_memory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(result::invalid_image == CUDA_ERROR_INVALID_IMAGE);
static_assert(result::no_binary_for_gpu == CUDA_ERROR_NO_BINARY_FOR_GPU);
static_assert(result::unsupported_ptx_version == CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
static_assert(result::not_found == CUDA_ERROR_NOT_FOUND);
static_assert(result::illegal_address == CUDA_ERROR_ILLEGAL_ADDRESS);
static_assert(result::launch_out_of_resources == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
static_assert(result::misaligned_address == CUDA_ERROR_MISALIGNED_ADDRESS);
static_assert(attribute::multiprocessors == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(result::no_device == CUDA_ERROR_NO_DEVICE);
static_assert(result::launch_timeout == CUDA_ERROR_LAUNCH_TIMEOUT);
static_assert(attribute::has_watchdog == CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
static_assert(attribute::has_virtual_memory == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED);
static_assert(attribute::sm_major == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(attribute::sm_minor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(attribute::shared_per_block == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
static_assert(attribute::kernel_static_shared == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
static_assert(attribute::kernel_dynamic_shared == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);

}  // namespace
}  // namespace gcac::cuda
#endif
