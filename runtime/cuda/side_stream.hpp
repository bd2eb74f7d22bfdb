#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace gcac::cuda {

// Copies that go on beside the queued kernels, and do not wait for them. Each returns when it is done.
// It is of the GPU that this thread last used, which must outlive it.
class SideStream {
 public:
  SideStream();

  void upload(std::uint64_t address, std::span<const std::byte> bytes) const;
  void download(std::uint64_t address, std::span<std::byte> bytes) const;

 private:
  std::shared_ptr<void> stream_;
};

}  // namespace gcac::cuda
