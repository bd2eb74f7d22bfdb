#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <future>
#include <memory>
#include <mutex>

#include "runtime/jit/cache.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/jit/source_parts.hpp"
#include "runtime/jit/tools.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/image_parts.hpp"
#include "runtime/support/words.hpp"

namespace gcac::jit {
namespace {

struct Folders {
  std::mutex mutex;
  std::vector<std::string> names;
};

Folders& added_folders() {
  static Folders only;
  return only;
}

std::string nvrtc_path() {
  const std::string named = environment("GCAC_NVRTC");
  if (named.empty()) return find_cuda_library("nvrtc");
  std::error_code ignored;
  return std::filesystem::is_regular_file(named, ignored) ? std::filesystem::absolute(named).string() : "";
}

struct Compiled {
  std::string log, image;
};

// NVRTC's C interface is stable, so it is called by name and the build needs no toolkit.
class NvrtcLibrary {
 public:
  NvrtcLibrary() : path_(nvrtc_path()) {
    if (const auto reason = why_no_nvrtc()) throw machine_error("{}", *reason);
    handle_ = dlopen(path_.c_str(), RTLD_NOW);
    if (!handle_) throw machine_error("cannot load NVRTC: {}", dlerror());
    // NVRTC asks the loader for its other half by name, and that does not look beside it.
    for (const auto& file :
         std::filesystem::directory_iterator(std::filesystem::canonical(path_).parent_path()))
      if (file.path().filename().string().starts_with("libnvrtc-builtins.so."))
        dlopen(file.path().c_str(), RTLD_NOW);
  }

  Nvrtc describe() const {
    int major = 0;
    int minor = 0;
    int count = 0;
    call("nvrtcVersion", &major, &minor);
    if (major < 12)
      throw machine_error("{} is from CUDA {}.{}; install CUDA 12 or later", path_, major, minor);
    call("nvrtcGetNumSupportedArchs", &count);
    std::vector<int> archs(count);
    call("nvrtcGetSupportedArchs", archs.data());
    return {path_, 1000 * major + 10 * minor, archs};
  }

  Compiled compile(const std::string& source, const std::vector<std::string>& options, bool ptx) const {
    constexpr int compilation_failed = 6;
    void* program = nullptr;
    call("nvrtcCreateProgram", &program, source.c_str(), "kernels.cu", 0, nullptr, nullptr);
    const std::shared_ptr<void> cleanup(program,
                                        [this](void* made) { attempt("nvrtcDestroyProgram", &made); });
    std::vector<const char*> words(options.size());
    std::ranges::transform(options, words.begin(), &std::string::c_str);
    const int code = attempt("nvrtcCompileProgram", program, int(words.size()), words.data());
    std::string log = fetch(program, "nvrtcGetProgramLog");
    std::erase(log, '\0');
    if (code == compilation_failed) report_rejection("NVRTC", options, log, source);
    if (code != 0) throw machine_error("NVRTC ({}) failed with code {}: {}", path_, code, log);
    std::string image = fetch(program, ptx ? "nvrtcGetPTX" : "nvrtcGetCUBIN");
    if (ptx) image.pop_back();
    return {log, image};
  }

 private:
  template <class... Arguments>
  int attempt(const std::string& name, Arguments... arguments) const {
    void* function = dlsym(handle_, name.c_str());
    if (!function) throw machine_error("{} lacks {}; install CUDA 12 or later", path_, name);
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

  template <class... Arguments>
  void call(const std::string& name, Arguments... arguments) const {
    if (const int code = attempt(name, arguments...))
      throw machine_error("{} failed with code {}", name, code);
  }

  std::string fetch(void* program, const std::string& getter) const {
    std::size_t size = 0;
    call(getter + "Size", program, &size);
    std::string bytes(size, '\0');
    call(getter, program, bytes.data());
    return bytes;
  }

  std::string path_;
  void* handle_ = nullptr;
};

// Returns the log, a zero byte and the image.
std::string run_nvrtc(std::string_view source, int sm, bool ptx, std::vector<std::string> options) {
  const NvrtcLibrary library;
  const Nvrtc nvrtc = library.describe();
  const auto beyond = std::ranges::upper_bound(nvrtc.archs, sm);
  if (beyond == nvrtc.archs.begin())
    throw machine_error(
        "the NVRTC of CUDA {} cannot compile for sm_{}; install an older toolkit, or use "
        "--backend cpu",
        nvrtc.version / 1000, sm);
  const int arch = beyond[-1];
  ptx = ptx || arch != sm;
  options.push_back(formatted("--gpu-architecture={}_{}", ptx ? "compute" : "sm", arch));
  if (!ptx) options.emplace_back("--ptxas-options=-v");
  // Since 12.9 NVRTC keeps a cache of its own, and a hit there would come without ptxas's report.
  if (nvrtc.version >= 12090) options.emplace_back("--no-cache");
  const SourceParts parts(source);
  std::vector<std::future<Compiled>> compilers;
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

void add_cuda_folder(const std::string& folder) {
  const std::scoped_lock lock(added_folders().mutex);
  added_folders().names.push_back(folder);
}

std::string find_cuda_library(std::string_view name) {
  std::vector<std::string> folders = nonempty_parts(environment("LD_LIBRARY_PATH"), ':');
  {
    const std::scoped_lock lock(added_folders().mutex);
    folders.insert(folders.end(), added_folders().names.begin(), added_folders().names.end());
  }
  for (const std::string& root :
       {environment("CUDA_HOME"), environment("CUDA_PATH"), environment("CONDA_PREFIX"),
        std::string("/usr/local/cuda"), std::string("/opt/cuda"), std::string("/usr")})
    for (const char* folder : {"/lib64", "/lib", "/lib/x86_64-linux-gnu", "/lib/aarch64-linux-gnu"})
      if (!root.empty()) folders.push_back(root + folder);
  std::error_code ignored;
  for (const std::string& folder : folders)
    for (const char* version : {"", ".13", ".12"})
      if (std::string path = formatted("{}/lib{}.so{}", folder, name, version);
          std::filesystem::exists(path, ignored))
        return path;
  return "";
}

std::optional<std::string> why_no_nvrtc() {
  if (!nvrtc_path().empty()) return std::nullopt;
  if (const std::string named = environment("GCAC_NVRTC"); !named.empty())
    return formatted("GCAC_NVRTC names {}, which is not a file", named);
  return "NVRTC, CUDA's compiler library, was not found; install CUDA 12 or later, or set GCAC_NVRTC to the "
         "path of libnvrtc.so";
}

std::string nvrtc_identity() { return file_identity(nvrtc_path()); }

Nvrtc describe_nvrtc() { return NvrtcLibrary().describe(); }

CudaCode compile_cuda(std::string_view source, int sm, const CudaOptions& options) {
  std::vector<std::string> words = {"--std=c++20", "--device-as-default-execution-space",
                                    options.fuse ? "--fmad=true" : "--fmad=false"};
  words.insert(words.end(), options.extra.begin(), options.extra.end());
  const std::string entry = cached(
      {options.ptx ? "ptx" : "cubin", source, joined(words, "\n"), std::to_string(sm), nvrtc_identity()},
      [&] { return run_nvrtc(source, sm, options.ptx, words); });
  const std::size_t log_length = entry.find('\0');
  return {entry.substr(log_length + 1), read_resources(std::string_view(entry).substr(0, log_length))};
}

}  // namespace gcac::jit
