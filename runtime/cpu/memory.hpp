#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace gcac::cpu {

// What this process can still take without swapping, within its container's and its own limits.
// `sharers` processes of this machine are about to take as much.
std::size_t free_memory(int sharers = 1);
// From now on, no more counts as free than an equal share of what is free now. For processes that will each
// take memory in their own time.
void keep_to_share(int sharers);
// Refuses a job of several buffers before the first is made. `what` is its subject: "the grid".
void require_memory(double bytes, std::string_view what, int sharers = 1);

// Zeroed memory, aligned to a page, and in huge pages where it is large. A page is first placed near the
// thread that first writes it.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size);
  // Addresses alone: a part takes no memory, and cannot be written, until it is committed.
  static Buffer reserved(std::size_t size);
  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  void commit(std::size_t offset, std::size_t size);
  std::byte* data() const { return bytes_.data(); }
  std::size_t size() const { return bytes_.size(); }
  template <class T>
  std::span<T> as() const {
    return {reinterpret_cast<T*>(data()), size() / sizeof(T)};
  }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace gcac::cpu
