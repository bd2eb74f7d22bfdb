#pragma once

#include "runtime/jit/compile.hpp"

namespace gcac::jit {

// NVRTC's C interface is stable, so it is called by name and the build needs no toolkit.
class NvrtcLibrary {
 public:
  struct Compiled {
    std::string log, image;
  };

  explicit NvrtcLibrary(std::string path);

  Nvrtc describe() const;
  Compiled compile(const std::string& source, const std::vector<std::string>& options, bool ptx) const;

 private:
  template <class... Arguments>
  int attempt(const std::string& name, Arguments... arguments) const;
  template <class... Arguments>
  void call(const std::string& name, Arguments... arguments) const;
  std::string fetch(void* program, const std::string& getter) const;

  std::string path_;
  void* handle_ = nullptr;
};

}  // namespace gcac::jit
