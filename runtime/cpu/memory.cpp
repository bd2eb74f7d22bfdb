#include "runtime/cpu/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "runtime/cpu/control_groups.hpp"
#include "runtime/support/error.hpp"

namespace gcac::cpu {
namespace {

constexpr std::size_t huge_page = 2 << 20;

double most_held = HUGE_VAL;

double held_bytes() { return 1024 * kernel_figure("/proc/self/status", "RssAnon:").value_or(0); }

double room_in_limit(decltype(RLIMIT_AS) resource, std::string_view label) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return HUGE_VAL;
  return double(limit.rlim_cur) - 1024 * kernel_figure("/proc/self/status", label).value_or(0);
}

Error does_not_fit(double bytes, std::string_view what, int sharers = 1) {
  return machine_error("{} needs {} of memory, but {} is free", what, byte_count(bytes),
                       byte_count(double(free_memory(sharers))));
}

}  // namespace

std::size_t free_memory(int sharers) {
  const double installed = double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE));
  const double available = 1024 * kernel_figure("/proc/meminfo", "MemAvailable:").value_or(installed / 1024);
  return std::size_t(
      std::max(0.0, std::min({available / sharers, bytes_left_in_groups() / sharers, most_held - held_bytes(),
                              room_in_limit(RLIMIT_AS, "VmSize:"), room_in_limit(RLIMIT_DATA, "VmData:")})));
}

void keep_to_share(int sharers) { most_held = held_bytes() + double(free_memory(sharers)); }

void require_memory(double bytes, std::string_view what, int sharers) {
  // Asking reads several files, which is not worth it for a small job.
  if (bytes > 8 * huge_page && bytes > double(free_memory(sharers))) throw does_not_fit(bytes, what, sharers);
}

Buffer::Buffer(std::size_t size) {
  if (size == 0) return;
  require_memory(double(size), "a buffer");
  void* start = MAP_FAILED;
  // Small buffers come from the heap, which is quicker, and where ASan sees an access beyond their ends.
  if (size >= huge_page)
    start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  else if (posix_memalign(&start, 4096, size) == 0)
    std::memset(start, 0, size);
  if (start == MAP_FAILED) throw does_not_fit(double(size), "a buffer");
  if (size >= huge_page) madvise(start, size, MADV_HUGEPAGE);
  bytes_ = {static_cast<std::byte*>(start), size};
}

Buffer Buffer::reserved(std::size_t size) {
  if (size < huge_page) return Buffer(size);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    throw machine_error("{} of addresses cannot be reserved; lift any `ulimit -v`", byte_count(double(size)));
  Buffer buffer;
  buffer.bytes_ = {static_cast<std::byte*>(start), size};
  return buffer;
}

void Buffer::commit(std::size_t offset, std::size_t size) {
  if (bytes_.size() < huge_page) return;
  const std::size_t into_page = offset % sysconf(_SC_PAGESIZE);
  std::byte* const start = bytes_.data() + offset - into_page;
  if (mprotect(start, into_page + size, PROT_READ | PROT_WRITE) != 0)
    throw does_not_fit(double(size), "a buffer");
  madvise(start, into_page + size, MADV_HUGEPAGE);
}

Buffer::Buffer(Buffer&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  std::swap(bytes_, other.bytes_);
  return *this;
}

Buffer::~Buffer() {
  if (size() >= huge_page)
    munmap(data(), size());
  else
    std::free(data());
}

}  // namespace gcac::cpu
