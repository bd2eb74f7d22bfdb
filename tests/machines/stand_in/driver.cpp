// A libcuda.so.1 with the limits of a small card that drives a display. It is found through LD_LIBRARY_PATH.
//
//   STAND_IN_FOR      a real driver, which then does the work. With none, calls succeed and do nothing
//   STAND_IN_SM       the compute capability
//   STAND_IN_VERSION  the CUDA that it serves, as in 12020
//   STAND_IN_FREE     the bytes that are free, with no real driver
//   STAND_IN_FAILS    a function, which returns STAND_IN_CODE

#include "runtime/cuda/driver.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace gcac::cuda {
namespace {

constexpr int shared_bytes = 64 << 10, resident_threads = 1024, multiprocessors = 8;

int setting(const char* name, int otherwise) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::atoi(text) : otherwise;
}

Driver idle_driver() {
  Driver table;
#define GCAC_IDLE(name, suffix, ...) table.name = [](__VA_ARGS__) { return result::success; };
  GCAC_DRIVER_FUNCTIONS(GCAC_IDLE)
  table.cuGetErrorString = [](int, const char** text) { return *text = "planted fault", 0; };
  table.cuDriverGetVersion = [](int* version) { return *version = setting("STAND_IN_VERSION", 13000), 0; };
  table.cuDeviceGetCount = [](int* count) { return *count = 1, 0; };
  table.cuDeviceGetName = [](char* name, int size, int) { return std::strncpy(name, "Stand-in", size), 0; };
  table.cuMemGetInfo = [](std::size_t* free, std::size_t*) {
    return *free = setting("STAND_IN_FREE", 1 << 30), 0;
  };
  return table;
}

const Driver& behind() {
  const char* const path = std::getenv("STAND_IN_FOR");
  static const Driver table = path != nullptr ? load_driver(path) : idle_driver();
  return table;
}

int describe_small_card(int* value, int which, int device) {
  const int code = behind().cuDeviceGetAttribute(value, which, device), sm = setting("STAND_IN_SM", 0);
  switch (which) {
    case attribute::sm_major: *value = sm != 0 ? sm / 10 : *value; break;
    case attribute::sm_minor: *value = sm != 0 ? sm % 10 : *value; break;
    case attribute::multiprocessors: *value = multiprocessors; break;
    case attribute::shared_per_block: *value = shared_bytes; break;
    case attribute::has_watchdog: *value = 1; break;
    case attribute::has_virtual_memory: *value = 0; break;
    default: break;
  }
  return code;
}

int static_shared_bytes(Handle function) {
  int bytes = 0;
  behind().cuFuncGetAttribute(&bytes, attribute::kernel_static_shared, function);
  return bytes;
}

// It refuses what such a card would.
Driver small_card() {
  Driver table = behind();
  table.cuDeviceGetAttribute = describe_small_card;
  table.cuFuncSetAttribute = [](Handle function, int which, int value) {
    if (which == attribute::kernel_dynamic_shared && value + static_shared_bytes(function) > shared_bytes)
      return result::invalid_value;
    return behind().cuFuncSetAttribute(function, which, value);
  };
  table.cuOccupancyMaxActiveBlocksPerMultiprocessor = [](int* blocks, Handle function, int threads,
                                                         std::size_t bytes) {
    const int code = behind().cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, bytes);
    *blocks = std::min({*blocks, resident_threads / threads,
                        shared_bytes / std::max(int(bytes) + static_shared_bytes(function), 1)});
    return code;
  };
  table.cuMemAddressReserve = [](Address*, std::size_t, std::size_t, Address, std::uint64_t) {
    return result::invalid_value;
  };
  const char* const failing = std::getenv("STAND_IN_FAILS");
#define GCAC_FAIL(name, suffix, ...)                            \
  if (failing != nullptr && failing == std::string_view(#name)) \
    table.name = [](__VA_ARGS__) { return setting("STAND_IN_CODE", 999); };
  GCAC_DRIVER_FUNCTIONS(GCAC_FAIL)
  return table;
}

}  // namespace

// dlsym asks each resolver for its function.
#define GCAC_EXPORT(name, suffix, ...)                                             \
  extern "C" decltype(Driver::name) resolve_##name() { return small_card().name; } \
  int exported_##name(__VA_ARGS__) asm(#name suffix)                               \
      __attribute__((visibility("default"), ifunc("resolve_" #name)));
GCAC_DRIVER_FUNCTIONS(GCAC_EXPORT)

}  // namespace gcac::cuda
