#include "runtime/jit/nvrtc_choice.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "runtime/cuda/device.hpp"
#include "runtime/jit/cache.hpp"
#include "runtime/jit/nvrtc_library.hpp"
#include "runtime/jit/tools.hpp"
#include "runtime/support/error.hpp"

namespace gcac::jit {
namespace {

std::vector<std::string> nvrtc_paths() {
  const std::string named = environment("GCAC_NVRTC");
  if (named.empty()) return find_cuda_libraries("nvrtc");
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(named, ignored)) return {};
  return {std::filesystem::absolute(named).string()};
}

// A run from the cache is spared loading the library.
Nvrtc description_of(const std::string& path) {
  std::istringstream numbers(cached({"nvrtc", file_identity(path)}, [&] {
    const Nvrtc nvrtc = NvrtcLibrary(path).describe();
    std::string text = std::to_string(nvrtc.version);
    for (const int arch : nvrtc.archs) text += formatted(" {}", arch);
    return text;
  }));
  Nvrtc nvrtc = {path};
  numbers >> nvrtc.version;
  for (int arch = 0; numbers >> arch;) nvrtc.archs.push_back(arch);
  return nvrtc;
}

// A driver loads the machine code of any toolkit of its own major version, or of an older one.
void require_suitable(const Nvrtc& nvrtc, int sm) {
  if (const int driver = cuda::driver_version() / 1000; driver != 0 && driver < nvrtc.version / 1000)
    throw machine_error(
        "NVIDIA's driver serves CUDA {0}, but {1} is from CUDA {2}; update the driver, or install the NVRTC "
        "of CUDA {0}",
        driver, nvrtc.path, nvrtc.version / 1000);
  if (const auto reason = why_not_for_card(nvrtc, sm)) throw machine_error("{}", *reason);
}

}  // namespace

std::optional<std::string> why_not_for_card(const Nvrtc& nvrtc, int sm) {
  if (sm == 0 || sm >= nvrtc.archs.front()) return std::nullopt;
  return formatted("the GPU is sm_{}, and the NVRTC of CUDA {} starts at sm_{}{}", sm, nvrtc.version / 1000,
                   nvrtc.archs.front(), nvrtc.version >= 13000 ? "; install that of CUDA 12" : "");
}

std::optional<std::string> why_no_nvrtc() {
  if (!nvrtc_paths().empty()) return std::nullopt;
  if (const std::string named = environment("GCAC_NVRTC"); !named.empty())
    return formatted("GCAC_NVRTC names {}, which is not a file", named);
  return "NVRTC, CUDA's compiler library, was not found; install CUDA 12 or later, or conda-forge's "
         "cuda-nvrtc, or set GCAC_NVRTC to the path of libnvrtc.so";
}

std::string nvrtc_path(int sm) {
  const std::vector<std::string> paths = nvrtc_paths();
  if (paths.empty()) throw machine_error("{}", why_no_nvrtc().value_or("NVRTC is gone"));
  const auto suitable = std::ranges::find_if(paths, [&](const std::string& path) {
    return !failure_of([&] { require_suitable(description_of(path), sm); });
  });
  return suitable != paths.end() ? *suitable : paths[0];
}

Nvrtc describe_nvrtc(int sm) { return description_of(nvrtc_path(sm)); }

void require_nvrtc_for(int sm) { require_suitable(describe_nvrtc(sm), sm); }

}  // namespace gcac::jit
