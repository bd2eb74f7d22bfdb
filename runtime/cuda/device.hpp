#pragma once

// A GPU and its memory. All work goes to one stream, in order. Objects keep what they depend on alive,
// so they may be destroyed in any order.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gcac::cuda {

// Why Device(ordinal) cannot be opened, or nothing if it can.
std::optional<std::string> why_no_gpu(int ordinal = 0);
// False with no driver or no card, where nobody would expect a GPU to be used.
bool seems_to_have_gpu();
int device_count();
// Without opening it, so a busy one answers too. It is 0 if there is none.
int first_gpus_sm();
// 13000 for CUDA 13.0, and 0 without a driver.
int driver_version();

struct Properties {
  std::string name;
  int sm = 0;  // 90 for compute capability 9.0.
  int multiprocessors = 0;
  int shared_per_block = 0;   // The most bytes that a launch can ask for.
  bool has_watchdog = false;  // It drives a display, and ends a kernel after a few seconds.
  bool has_virtual_memory = false;
};

// A handle: copies are cheap and name the same GPU.
class Device {
 public:
  // A missing GPU is a machine error that gives the reason.
  explicit Device(int ordinal = 0);

  int ordinal() const;
  const Properties& properties() const;
  std::size_t free_memory() const;
  // Refuses a job of several buffers before the first is made. `what` is its subject: "the grid".
  void require_memory(double bytes, std::string_view what) const;
  void synchronize() const;
  // Waits for the streams of other libraries in this process too.
  void synchronize_all() const;
  // Directs this thread's driver calls to this GPU. The classes here do it themselves.
  void activate() const;

 private:
  struct Context;
  std::shared_ptr<const Context> context_;
};

// At its end, gives the thread back the context that it had, which another library may rely on.
class KeptContext {
 public:
  KeptContext();
  KeptContext(const KeptContext&) = delete;
  KeptContext& operator=(const KeptContext&) = delete;
  ~KeptContext();

 private:
  void* context_ = nullptr;
};

class Reservation;

// Device memory, aligned to 256 bytes and not cleared. Offsets and sizes count bytes.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Device& device, std::size_t size);
  // Addresses alone, where the device can do that. A part may be used once it is committed, and then starts
  // as zeros.
  static Buffer reserved(const Device& device, std::size_t size);
  void commit(std::size_t offset, std::size_t size);
  // A buffer that holds a copy of a vector or span.
  template <std::ranges::contiguous_range Values>
  static Buffer of(const Device& device, const Values& values) {
    Buffer buffer(device, std::span(values).size_bytes());
    buffer.upload(values);
    return buffer;
  }

  std::size_t size() const { return allocation_ ? allocation_->size : 0; }
  // What a kernel takes as a pointer.
  std::uint64_t address(std::size_t offset = 0) const {
    return allocation_ ? allocation_->address + offset : 0;
  }

  // These are queued, and return at once.
  void fill(std::uint8_t byte) { fill(byte, 0, size()); }
  void fill(std::uint8_t byte, std::size_t offset, std::size_t size);
  void fill_words(std::uint32_t word, std::size_t offset, std::size_t size);
  void copy_from(const Buffer& source) { copy_from(source, source.size(), 0, 0); }
  void copy_from(const Buffer& source, std::size_t size, std::size_t source_offset, std::size_t offset);

  // These wait for the work before them.
  void upload(const void* source, std::size_t size, std::size_t offset = 0);
  void download(void* destination, std::size_t size, std::size_t offset = 0) const;
  template <std::ranges::contiguous_range Values>
  void upload(const Values& values, std::size_t offset = 0) {
    upload(std::data(values), std::span(values).size_bytes(), offset);
  }
  template <class T>
  std::vector<T> download() const {
    std::vector<T> values(size() / sizeof(T));
    download(values.data(), values.size() * sizeof(T));
    return values;
  }

 private:
  struct Allocation {
    Device device;
    std::uint64_t address;
    std::size_t size;
    std::shared_ptr<Reservation> reservation;
  };
  struct Free {
    void operator()(const Allocation* allocation) const;
  };

  // Checks the range and activates the device. False if the range is empty.
  bool prepare(std::size_t offset, std::size_t size) const;

  std::unique_ptr<Allocation, Free> allocation_;
};

// Measures queued work by the GPU's own clock, from construction or from the last restart().
class Timer {
 public:
  explicit Timer(const Device& device);
  void restart();
  // Waits for the work queued so far.
  double seconds();

 private:
  Device device_;
  std::shared_ptr<void> start_;
  std::shared_ptr<void> stop_;
};

}  // namespace gcac::cuda
