#include "runtime/cuda/side_stream.hpp"

#include "runtime/cuda/driver.hpp"

namespace gcac::cuda {

SideStream::SideStream() {
  constexpr unsigned non_blocking = 1;

  Handle stream = nullptr;
  check(driver().cuStreamCreate(&stream, non_blocking), "make a stream");
  stream_ = {stream, [](Handle handle) { driver().cuStreamDestroy(handle); }};
}

void SideStream::upload(std::uint64_t address, std::span<const std::byte> bytes) const {
  check(driver().cuMemcpyHtoDAsync(address, bytes.data(), bytes.size(), stream_.get()), "receive data");
  check(driver().cuStreamSynchronize(stream_.get()), "receive data");
}

void SideStream::download(std::uint64_t address, std::span<std::byte> bytes) const {
  check(driver().cuMemcpyDtoHAsync(bytes.data(), address, bytes.size(), stream_.get()), "return data");
  check(driver().cuStreamSynchronize(stream_.get()), "return data");
}

}  // namespace gcac::cuda
