#pragma once

// A GPU or the CPU, as the engine sees either: memory, and kernels that run in order. They may wait until
// a Memory is used, or until finish().

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "runtime/cpu/wavefront.hpp"
#include "runtime/engine/module.hpp"

namespace gcac {

constexpr std::int64_t warp = 32;

// Starts as zeros. Offsets and sizes count bytes.
class Memory {
 public:
  virtual ~Memory() = default;
  virtual std::int64_t address() const = 0;
  virtual std::size_t size() const = 0;
  // Puts memory behind a part of what was only reserved.
  virtual void commit(std::size_t /*offset*/, std::size_t /*size*/) {}
  // Keeps the bytes where they are for as long as it lives. Any thread may drop it.
  virtual std::shared_ptr<void> owner() const = 0;
  virtual void clear() = 0;
  virtual void upload(std::size_t offset, std::span<const std::byte> bytes) = 0;
  virtual void download(std::size_t offset, std::span<std::byte> bytes) const = 0;
  virtual void copy(std::size_t offset, const Memory& source, std::size_t source_offset,
                    std::size_t size) = 0;
};

// A launch whose lines need only lines nearby. A CPU takes several over the same cells in one wavefront.
struct LocalLaunch {
  cpu::Lines lines;
  GridId grid;
  std::int64_t first = 0;  // Position along the last axis.
};

struct Launch {
  std::array<std::int64_t, 3> blocks = {1, 1, 1};
  std::array<std::int64_t, 2> threads = {1, 1};
  double work = 0;  // Rough operations in all. A CPU decides by this whether threads will pay.
  std::optional<LocalLaunch> local;
  std::size_t shared_bytes = 0;
  std::int64_t most_parts = INT64_MAX;  // That a CPU should cut the work into, if it has no more threads.
};

class Function {
 public:
  virtual ~Function() = default;
  virtual void launch(const Launch& launch, std::span<const std::int64_t> arguments) = 0;
  // On a GPU, the blocks of this size that one multiprocessor runs at once.
  virtual int resident_blocks(int threads) const = 0;
};

class Library {
 public:
  virtual ~Library() = default;
  virtual std::unique_ptr<Function> function(const std::string& name) const = 0;
};

class Device {
 public:
  virtual ~Device() = default;
  virtual Target target() const = 0;
  virtual std::string name() const = 0;
  virtual int processors() const = 0;  // Multiprocessors, or threads.
  virtual int ordinal() const { return 0; }
  virtual int sm() const { return 0; }
  virtual int shared_bytes() const { return 0; }       // The most that a block can have.
  virtual bool has_watchdog() const { return false; }  // Which ends a launch of some seconds.
  virtual void require_memory(double bytes) const = 0;
  virtual std::unique_ptr<Memory> allocate(std::size_t size) = 0;
  // Addresses alone, of which only the parts that are committed may be used.
  virtual std::unique_ptr<Memory> reserve(std::size_t size) { return allocate(size); }
  virtual std::unique_ptr<Library> load(const std::string& image) = 0;
  virtual void finish() = 0;
  // The same device for one engine, where engines in several threads could not share it; else null.
  virtual std::shared_ptr<Device> with_own_queue() const { return nullptr; }
};

// With 0 threads, as many as the process may use.
std::shared_ptr<Device> open_cpu(int threads);
std::shared_ptr<Device> open_gpu(int ordinal);

}  // namespace gcac
