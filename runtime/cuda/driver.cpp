#include "runtime/cuda/driver.hpp"

#include <dlfcn.h>

#include "runtime/support/error.hpp"
#include "runtime/support/symbols.hpp"

namespace gcac::cuda {
namespace {

const Driver* replacement = nullptr;

}  // namespace

Driver load_driver(const char* library) {
  void* handle = dlopen(library, RTLD_NOW);
  if (!handle)
    return {.problem = formatted("NVIDIA's driver is not installed ({} cannot be loaded)", library),
            .is_installed = false};
  Driver table;
  SymbolLoader load{handle};
#define GCAC_ENTRY(name, suffix, ...) load(table.name, #name suffix);
  GCAC_DRIVER_FUNCTIONS(GCAC_ENTRY)
#undef GCAC_ENTRY
  if (!load.missing.empty())
    return {.problem = formatted("NVIDIA's driver is too old (it lacks {}); update it", load.missing)};
  return table;
}

const Driver& driver() {
  if (replacement) return *replacement;
  // Never destroyed, so that objects with static lifetime can still free what they hold.
  static const Driver* const loaded =
      new Driver(GCAC_CUDA ? load_driver("libcuda.so.1")
                           : Driver{.problem = "gcac was built with GCAC_CUDA=OFF", .is_installed = false});
  return *loaded;
}

void replace_driver(const Driver* table) { replacement = table; }

std::string describe(int code) {
  const char* text = nullptr;
  driver().cuGetErrorString(code, &text);
  return formatted("{} (CUDA error {})", text ? text : "unknown error", code);
}

void check(int code, const char* doing) {
  switch (code) {
    case result::success: return;
    case result::invalid_value:
    case result::not_found:
    case result::illegal_address:
    case result::launch_out_of_resources:
    case result::misaligned_address:
      throw std::logic_error(formatted("the GPU failed to {}: {}", doing, describe(code)));
    case result::invalid_image:
    case result::no_binary_for_gpu:
    case result::unsupported_ptx_version:
      throw machine_error("NVIDIA's driver cannot load this code: {}; update the driver", describe(code));
    case result::launch_timeout:
      throw machine_error(
          "this GPU drives a display, whose watchdog ended a kernel; give a cell less work in a step, or use "
          "another --device or --backend cpu");
    default: throw machine_error("the GPU failed to {}: {}", doing, describe(code));
  }
}

}  // namespace gcac::cuda
