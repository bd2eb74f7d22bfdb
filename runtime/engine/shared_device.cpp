#include "runtime/engine/shared_device.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/support/numbers.hpp"

namespace gcac {
namespace {

constexpr std::size_t first_pool_bytes = 2 << 20, most_pool_bytes = 64 << 20, most_pooled_bytes = 1 << 20;
constexpr std::int64_t buffer_alignment = 256;

// A pool lasts as long as any part of it. No part is handed out twice, so each starts as zeros.
class PartOfPool final : public Memory {
 public:
  PartOfPool(std::shared_ptr<Memory> pool, std::size_t start, std::size_t size)
      : pool_(std::move(pool)), start_(start), size_(size) {}

  std::int64_t address() const override { return pool_->address() + std::int64_t(start_); }
  std::size_t size() const override { return size_; }
  std::shared_ptr<void> owner() const override { return pool_->owner(); }
  void clear() override { upload(0, std::vector<std::byte>(size_)); }
  void upload(std::size_t offset, std::span<const std::byte> bytes) override {
    pool_->upload(start_ + offset, bytes);
  }
  void download(std::size_t offset, std::span<std::byte> bytes) const override {
    pool_->download(start_ + offset, bytes);
  }
  void copy(std::size_t offset, const Memory& source, std::size_t source_offset, std::size_t size) override {
    const auto& part = static_cast<const PartOfPool&>(source);
    pool_->copy(start_ + offset, *part.pool_, part.start_ + source_offset, size);
  }

 private:
  std::shared_ptr<Memory> pool_;
  std::size_t start_, size_;
};

class SharedLibrary final : public Library {
 public:
  explicit SharedLibrary(std::shared_ptr<const Library> library) : library_(std::move(library)) {}

  std::unique_ptr<Function> function(const std::string& name) const override {
    return library_->function(name);
  }

 private:
  std::shared_ptr<const Library> library_;
};

class SharedDevice final : public Device {
 public:
  explicit SharedDevice(std::shared_ptr<Device> device) : device_(std::move(device)) {}

  Target target() const override { return device_->target(); }
  std::string name() const override { return device_->name(); }
  int processors() const override { return device_->processors(); }
  int ordinal() const override { return device_->ordinal(); }
  int sm() const override { return device_->sm(); }
  int shared_bytes() const override { return device_->shared_bytes(); }
  bool has_watchdog() const override { return device_->has_watchdog(); }
  // Asking takes longer than a small run does, and an allocation that fails says the same.
  void require_memory(double bytes) const override {
    if (bytes > most_pool_bytes) device_->require_memory(bytes);
  }
  void finish() override { device_->finish(); }

  std::unique_ptr<Memory> allocate(std::size_t size) override {
    if (size > most_pooled_bytes) return std::make_unique<PartOfPool>(device_->allocate(size), 0, size);
    const std::scoped_lock lock(mutex_);
    if (!pool_ || used_ + size > pool_->size()) {
      pool_ = device_->allocate(pool_ ? std::min(2 * pool_->size(), most_pool_bytes) : first_pool_bytes);
      used_ = 0;
    }
    const std::size_t start = used_;
    used_ += divide_up(std::int64_t(size), buffer_alignment) * buffer_alignment;
    return std::make_unique<PartOfPool>(pool_, start, size);
  }

  std::unique_ptr<Library> load(const std::string& image) override {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const Library>& library = libraries_[image];
    if (!library) library = device_->load(image);
    return std::make_unique<SharedLibrary>(library);
  }

 private:
  std::shared_ptr<Device> device_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Library>> libraries_;
  std::shared_ptr<Memory> pool_;
  std::size_t used_ = 0;
};

}  // namespace

std::shared_ptr<Device> shared_by_runs(std::shared_ptr<Device> device) {
  if (device->target() == Target::Cpu) return device;
  return std::make_shared<SharedDevice>(std::move(device));
}

}  // namespace gcac
