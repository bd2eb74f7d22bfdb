#include <algorithm>
#include <cstdio>
#include <future>

#include "runtime/jit/cache.hpp"
#include "runtime/jit/nvrtc_choice.hpp"
#include "runtime/jit/nvrtc_library.hpp"
#include "runtime/jit/source_parts.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/image_parts.hpp"
#include "runtime/support/words.hpp"

namespace gcac::jit {
namespace {

// Returns the log, a zero byte and the image.
std::string run_nvrtc(const std::string& path, std::string_view source, int sm, bool ptx,
                      std::vector<std::string> options) {
  const NvrtcLibrary library(path);
  const Nvrtc nvrtc = library.describe();
  if (const auto reason = why_not_for_card(nvrtc, sm)) throw machine_error("{}", *reason);
  const int arch = std::ranges::upper_bound(nvrtc.archs, sm)[-1];
  ptx = ptx || arch != sm;
  options.push_back(formatted("--gpu-architecture={}_{}", ptx ? "compute" : "sm", arch));
  if (!ptx) options.emplace_back("--ptxas-options=-v");
  // Since 12.9 NVRTC keeps a cache of its own, and a hit there would come without ptxas's report.
  if (nvrtc.version >= 12090) options.emplace_back("--no-cache");
  const SourceParts parts(source);
  std::vector<std::future<NvrtcLibrary::Compiled>> compilers;
  compilers.reserve(parts.texts().size());
  for (const std::string& text : parts.texts())
    compilers.push_back(std::async(compilers.empty() ? std::launch::deferred : std::launch::async,
                                   [&] { return library.compile(text, options, ptx); }));
  std::string logs;
  std::vector<std::string> images;
  for (auto& compiler : compilers) {
    auto [log, image] = compiler.get();
    logs += log;
    images.push_back(std::move(image));
  }
  return logs + '\0' + image_of_parts(images);
}

std::vector<KernelResources> read_resources(std::string_view log) {
  std::vector<KernelResources> kernels;
  bool in_kernel = false;
  for (const std::string& line : nonempty_parts(log, '\n')) {
    if (line.find("Compiling entry function") != line.npos) {
      kernels.push_back({.name = nonempty_parts(line, '\'').at(1)});
      in_kernel = true;
    } else if (in_kernel && line.find("stack frame") != line.npos) {
      std::sscanf(line.c_str(), "%*[^0-9]%d bytes stack frame, %d", &kernels.back().stack_bytes,
                  &kernels.back().spill_bytes);
    } else if (const std::size_t at = line.find("Used "); in_kernel && at != line.npos) {
      kernels.back().registers = std::stoi(line.substr(at + 5));
      in_kernel = false;
    }
  }
  return kernels;
}

}  // namespace

CudaCode compile_cuda(std::string_view source, int sm, const CudaOptions& options) {
  std::vector<std::string> words = {"--std=c++20", "--device-as-default-execution-space",
                                    options.fuse ? "--fmad=true" : "--fmad=false"};
  words.insert(words.end(), options.extra.begin(), options.extra.end());
  const std::string path = nvrtc_path(sm);
  const std::string entry = cached(
      {options.ptx ? "ptx" : "cubin", source, joined(words, "\n"), std::to_string(sm), file_identity(path)},
      [&] { return run_nvrtc(path, source, sm, options.ptx, words); });
  const std::size_t log_length = entry.find('\0');
  return {entry.substr(log_length + 1), read_resources(std::string_view(entry).substr(0, log_length))};
}

}  // namespace gcac::jit
