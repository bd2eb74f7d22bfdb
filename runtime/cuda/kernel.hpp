#pragma once

#include <type_traits>
#include <vector>

#include "runtime/cuda/device.hpp"

namespace gcac::cuda {

struct Extent {
  // Implicit, so that a plain count of any integer type serves.
  Extent(std::int64_t width = 1, std::int64_t height = 1, std::int64_t depth = 1)
      : x(width), y(height), z(depth) {}
  std::int64_t x, y, z;
};

// A grid's y and z stop at 65,535. An empty grid launches nothing.
struct Launch {
  Extent grid;
  Extent block;
  std::size_t shared_bytes = 0;  // Dynamic. More than 48 KiB is opted into for you.
};

class Kernel {
 public:
  // Queues the kernel. Each argument must have exactly its parameter's type, except that a Buffer or an
  // address() stands for a pointer.
  template <class... Arguments>
  void launch(const Launch& shape, const Arguments&... arguments) const {
    [&](auto... values) {
      void* pointers[] = {&values..., nullptr};
      launch_pointers(shape, pointers);
    }(by_value(arguments)...);
  }
  // For a kernel whose one parameter is a struct, of which these are all the bytes.
  void launch_bytes(const Launch& shape, std::span<const std::byte> parameter) const;

  int static_shared_bytes() const;
  int blocks_per_multiprocessor(int threads, std::size_t shared_bytes = 0) const;

 private:
  friend class Binary;
  Kernel(const Device& device, std::shared_ptr<void> module, void* function);

  static std::uint64_t by_value(const Buffer& buffer) { return buffer.address(); }
  template <class T>
  static T by_value(const T& value) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>, "a kernel cannot take this");
    return value;
  }
  void launch_pointers(const Launch& shape, void** arguments) const;
  void allow_shared(std::size_t bytes) const;
  int read(int attribute) const;

  Device device_;
  std::shared_ptr<void> module_;
  void* function_;
  mutable std::size_t shared_allowed_ = 0;
};

// What jit::compile_cuda made, loaded. Its kernels may outlive it.
class Binary {
 public:
  Binary(const Device& device, const std::string& image);
  // The kernel must be extern "C".
  Kernel kernel(const std::string& name) const;

 private:
  Device device_;
  std::vector<std::shared_ptr<void>> modules_;
};

}  // namespace gcac::cuda
