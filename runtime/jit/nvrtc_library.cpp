#include "runtime/jit/nvrtc_library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "runtime/jit/tools.hpp"
#include "runtime/support/error.hpp"

namespace gcac::jit {

NvrtcLibrary::NvrtcLibrary(std::string path)
    : path_(std::move(path)), handle_(dlopen(path_.c_str(), RTLD_NOW)) {
  if (!handle_) throw machine_error("NVRTC cannot be loaded: {}", dlerror());
  // NVRTC asks the loader for its other half by name, and that does not look beside it.
  for (const auto& file :
       std::filesystem::directory_iterator(std::filesystem::canonical(path_).parent_path()))
    if (file.path().filename().string().starts_with("libnvrtc-builtins.so."))
      dlopen(file.path().c_str(), RTLD_NOW);
}

template <class... Arguments>
int NvrtcLibrary::attempt(const std::string& name, Arguments... arguments) const {
  void* function = dlsym(handle_, name.c_str());
  if (!function) throw machine_error("{} lacks {}; install CUDA 12 or later", path_, name);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

template <class... Arguments>
void NvrtcLibrary::call(const std::string& name, Arguments... arguments) const {
  if (const int code = attempt(name, arguments...)) throw machine_error("{} failed with code {}", name, code);
}

std::string NvrtcLibrary::fetch(void* program, const std::string& getter) const {
  std::size_t size = 0;
  call(getter + "Size", program, &size);
  std::string bytes(size, '\0');
  call(getter, program, bytes.data());
  return bytes;
}

Nvrtc NvrtcLibrary::describe() const {
  int major = 0;
  int minor = 0;
  int count = 0;
  call("nvrtcVersion", &major, &minor);
  if (major < 12) throw machine_error("{} is from CUDA {}.{}; install CUDA 12 or later", path_, major, minor);
  call("nvrtcGetNumSupportedArchs", &count);
  std::vector<int> archs(count);
  call("nvrtcGetSupportedArchs", archs.data());
  return {path_, 1000 * major + 10 * minor, archs};
}

NvrtcLibrary::Compiled NvrtcLibrary::compile(const std::string& source,
                                             const std::vector<std::string>& options, bool ptx) const {
  constexpr int compilation_failed = 6;
  void* program = nullptr;
  call("nvrtcCreateProgram", &program, source.c_str(), "kernels.cu", 0, nullptr, nullptr);
  const std::shared_ptr<void> cleanup(program, [this](void* made) { attempt("nvrtcDestroyProgram", &made); });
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

}  // namespace gcac::jit
