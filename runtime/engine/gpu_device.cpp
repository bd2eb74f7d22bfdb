#include "runtime/cuda/kernel.hpp"
#include "runtime/engine/device.hpp"

namespace gcac {
namespace {

class GpuMemory final : public Memory {
 public:
  explicit GpuMemory(cuda::Buffer buffer) : buffer_(std::make_shared<cuda::Buffer>(std::move(buffer))) {}

  std::int64_t address() const override { return std::int64_t(buffer_->address()); }
  std::size_t size() const override { return buffer_->size(); }
  void commit(std::size_t offset, std::size_t size) override { buffer_->commit(offset, size); }
  std::shared_ptr<void> owner() const override { return buffer_; }
  void clear() override { buffer_->fill(0); }
  void upload(std::size_t offset, std::span<const std::byte> bytes) override {
    buffer_->upload(bytes, offset);
  }
  void download(std::size_t offset, std::span<std::byte> bytes) const override {
    buffer_->download(bytes.data(), bytes.size(), offset);
  }
  void copy(std::size_t offset, const Memory& source, std::size_t source_offset, std::size_t size) override {
    buffer_->copy_from(*static_cast<const GpuMemory&>(source).buffer_, size, source_offset, offset);
  }

 private:
  std::shared_ptr<cuda::Buffer> buffer_;
};

class GpuFunction final : public Function {
 public:
  explicit GpuFunction(cuda::Kernel kernel) : kernel_(std::move(kernel)) {}

  void launch(const Launch& launch, std::span<const std::int64_t> arguments) override {
    kernel_.launch_bytes({{launch.blocks[0], launch.blocks[1], launch.blocks[2]},
                          {launch.threads[0], launch.threads[1]},
                          launch.shared_bytes},
                         std::as_bytes(arguments));
  }
  int resident_blocks(int threads) const override { return kernel_.blocks_per_multiprocessor(threads); }

 private:
  cuda::Kernel kernel_;
};

class GpuLibrary final : public Library {
 public:
  GpuLibrary(const cuda::Device& device, const std::string& image) : binary_(device, image) {}

  std::unique_ptr<Function> function(const std::string& name) const override {
    return std::make_unique<GpuFunction>(binary_.kernel(name));
  }

 private:
  cuda::Binary binary_;
};

class Gpu final : public Device {
 public:
  explicit Gpu(int ordinal) : device_(ordinal) {}

  Target target() const override { return Target::Cuda; }
  std::string name() const override { return device_.properties().name; }
  int processors() const override { return device_.properties().multiprocessors; }
  int ordinal() const override { return device_.ordinal(); }
  int sm() const override { return device_.properties().sm; }
  int shared_bytes() const override { return device_.properties().shared_per_block; }
  bool has_watchdog() const override { return device_.properties().has_watchdog; }
  void require_memory(double bytes) const override { device_.require_memory(bytes, "this run"); }
  std::unique_ptr<Memory> allocate(std::size_t size) override {
    auto memory = std::make_unique<GpuMemory>(cuda::Buffer(device_, size));
    memory->clear();
    return memory;
  }
  std::unique_ptr<Memory> reserve(std::size_t size) override {
    return std::make_unique<GpuMemory>(cuda::Buffer::reserved(device_, size));
  }
  std::unique_ptr<Library> load(const std::string& image) override {
    return std::make_unique<GpuLibrary>(device_, image);
  }
  void finish() override { device_.synchronize(); }

 private:
  cuda::Device device_;
};

}  // namespace

std::shared_ptr<Device> open_gpu(int ordinal) { return std::make_shared<Gpu>(ordinal); }

}  // namespace gcac
