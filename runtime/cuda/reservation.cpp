#include "runtime/cuda/reservation.hpp"

#include <algorithm>

#include "runtime/cuda/driver.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::cuda {
namespace {

std::size_t whole_granules(std::size_t size, std::size_t granule) {
  return divide_up(std::int64_t(size), std::int64_t(granule)) * granule;
}

}  // namespace

Reservation::Reservation(const Device& device, std::size_t size) : device_(device) {
  device.activate();
  const MemoryKind kind = {.device = device.ordinal()};
  check(driver().cuMemGetAllocationGranularity(&granule_, &kind, 0), "describe its memory");
  size_ = whole_granules(size, granule_);
  check(driver().cuMemAddressReserve(&address_, size_, 0, 0, 0), "reserve addresses");
}

Reservation::~Reservation() {
  // Unlike freeing, unmapping does not wait for the kernels that use the memory.
  driver().cuStreamSynchronize(nullptr);
  for (const auto& [first, last] : mapped_) driver().cuMemUnmap(address_ + first, last - first);
  driver().cuMemAddressFree(address_, size_);
}

void Reservation::commit(std::size_t offset, std::size_t size) {
  const std::size_t end = whole_granules(offset + size, granule_);
  for (std::size_t first = offset - offset % granule_; first < end;) {
    const auto after = mapped_.upper_bound(first);
    if (after != mapped_.begin() && std::prev(after)->second > first)
      first = std::prev(after)->second;
    else
      map(first, after == mapped_.end() ? end : std::min(end, after->first));
  }
}

void Reservation::map(std::size_t first, std::size_t last) {
  const std::size_t size = last - first;
  const MemoryKind kind = {.device = device_.ordinal()};
  const MemoryAccess access = {.device = device_.ordinal()};
  device_.require_memory(double(size), "a buffer");
  std::uint64_t memory = 0;
  check(driver().cuMemCreate(&memory, size, &kind, 0), "allocate memory");
  const int code = driver().cuMemMap(address_ + first, size, 0, memory, 0);
  // The mapping keeps the memory alive.
  const int released = driver().cuMemRelease(memory);
  check(code, "map memory");
  mapped_[first] = last;
  check(released, "map memory");
  check(driver().cuMemSetAccess(address_ + first, size, &access, 1), "map memory");
  check(driver().cuMemsetD8Async(address_ + first, 0, size, nullptr), "fill memory");
}

}  // namespace gcac::cuda
