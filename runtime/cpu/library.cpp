#include "runtime/cpu/library.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "runtime/support/error.hpp"

namespace gcac::cpu {

// A delegating constructor makes the destructor run if the body throws.
Library::Library(std::string_view image) : Library() {
  descriptor_ = memfd_create("gcac-kernels", MFD_CLOEXEC);
  if (descriptor_ < 0 || write(descriptor_, image.data(), image.size()) != ssize_t(image.size()))
    throw machine_error("cannot load compiled code: {}", std::strerror(errno));
  handle_ = dlopen(path().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle_) throw machine_error("cannot load compiled code: {}", dlerror());
}

Library::Library(Library&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), handle_(std::exchange(other.handle_, nullptr)) {}

Library& Library::operator=(Library&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(handle_, other.handle_);
  return *this;
}

Library::~Library() {
  if (handle_) {
    dlclose(handle_);
    // The loader knows an object by its path. If it keeps this one, the path must never be used again.
    if (dlopen(path().c_str(), RTLD_NOW | RTLD_NOLOAD)) return;
  }
  if (descriptor_ >= 0) close(descriptor_);
}

std::string Library::path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

void* Library::symbol(const std::string& name) const {
  void* address = dlsym(handle_, name.c_str());
  if (!address) throw std::logic_error("the compiled code lacks " + name);
  return address;
}

}  // namespace gcac::cpu
