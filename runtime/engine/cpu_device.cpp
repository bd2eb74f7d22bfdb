#include <omp.h>

#include <algorithm>
#include <cstring>

#include "runtime/cpu/library.hpp"
#include "runtime/cpu/memory.hpp"
#include "runtime/engine/device.hpp"
#include "runtime/support/format.hpp"

namespace gcac {
namespace {

// Waking a thread costs about as much as this many operations.
constexpr double work_for_a_thread = 60000;

class HostMemory final : public Memory {
 public:
  explicit HostMemory(cpu::Buffer buffer) : buffer_(std::move(buffer)) {}

  std::int64_t address() const override { return reinterpret_cast<std::int64_t>(buffer_.data()); }
  std::size_t size() const override { return buffer_.size(); }
  void hold(std::size_t offset, std::size_t size) override { buffer_.hold(offset, size); }
  void clear() override { std::memset(buffer_.data(), 0, size()); }
  void upload(std::size_t offset, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, buffer_.data() + offset);
  }
  void download(std::size_t offset, std::span<std::byte> bytes) const override {
    std::copy_n(buffer_.data() + offset, bytes.size(), bytes.begin());
  }
  void copy(std::size_t offset, const Memory& source, std::size_t source_offset, std::size_t size) override {
    source.download(source_offset, {buffer_.data() + offset, size});
  }

 private:
  cpu::Buffer buffer_;
};

class HostFunction final : public Function {
 public:
  using Entry = void(const void* arguments, int worker, int workers);

  HostFunction(Entry* entry, int threads) : entry_(entry), threads_(threads) {}

  void launch(const Launch& launch, std::span<const std::int64_t> arguments) override {
    // A team of a new size is slow to form, so it is all threads or one.
    if (threads_ == 1 || launch.work < 2 * work_for_a_thread) return entry_(arguments.data(), 0, 1);
#pragma omp parallel num_threads(threads_)
    entry_(arguments.data(), omp_get_thread_num(), omp_get_num_threads());
  }
  int resident_blocks(int /*threads*/) const override { return 1; }

 private:
  Entry* entry_;
  int threads_;
};

class HostLibrary final : public Library {
 public:
  HostLibrary(const std::string& image, int threads) : library_(image), threads_(threads) {}

  std::unique_ptr<Function> function(const std::string& name) const override {
    return std::make_unique<HostFunction>(library_.function<HostFunction::Entry>(name), threads_);
  }

 private:
  cpu::Library library_;
  int threads_;
};

class Host final : public Device {
 public:
  explicit Host(int threads) : threads_(threads > 0 ? threads : omp_get_max_threads()) {}

  Target target() const override { return Target::Cpu; }
  std::string name() const override {
    return formatted("{} CPU thread{}", threads_, threads_ == 1 ? "" : "s");
  }
  int processors() const override { return threads_; }
  void require_memory(double bytes) const override { cpu::require_memory(bytes, "this run"); }
  std::unique_ptr<Memory> allocate(std::size_t size) override {
    return std::make_unique<HostMemory>(cpu::Buffer(size));
  }
  std::unique_ptr<Memory> reserve(std::size_t size) override {
    return std::make_unique<HostMemory>(cpu::Buffer::reserved(size));
  }
  std::unique_ptr<Library> load(const std::string& image) override {
    return std::make_unique<HostLibrary>(image, threads_);
  }
  void finish() override {}

 private:
  int threads_;
};

}  // namespace

std::shared_ptr<Device> open_cpu(int threads) { return std::make_shared<Host>(threads); }

}  // namespace gcac
