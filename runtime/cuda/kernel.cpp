#include "runtime/cuda/kernel.hpp"

#include "runtime/cuda/driver.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/image_parts.hpp"

namespace gcac::cuda {

Binary::Binary(const Device& device, const std::string& image) : device_(device) {
  device.activate();
  for (std::string& part : parts_of_image(image)) {
    Handle module = nullptr;
    // The driver may load a kernel's code as late as its first launch, so the image stays with the module.
    const auto kept = std::make_shared<const std::string>(std::move(part));
    check(driver().cuModuleLoadData(&module, kept->c_str()), "load code");
    modules_.emplace_back(module, [device, kept](Handle handle) {
      // Queued kernels must end before their code goes.
      driver().cuStreamSynchronize(nullptr);
      driver().cuModuleUnload(handle);
    });
  }
}

Kernel Binary::kernel(const std::string& name) const {
  device_.activate();
  for (auto module = modules_.begin();; ++module) {
    Handle function = nullptr;
    const int code = driver().cuModuleGetFunction(&function, module->get(), name.c_str());
    if (code == result::not_found && module + 1 != modules_.end()) continue;
    check(code, ("find the kernel " + name).c_str());
    return {device_, *module, function};
  }
}

Kernel::Kernel(const Device& device, std::shared_ptr<void> module, void* function)
    : device_(device), module_(std::move(module)), function_(function) {}

int Kernel::read(int attribute) const {
  device_.activate();
  int value = 0;
  check(driver().cuFuncGetAttribute(&value, attribute, function_), "describe a kernel");
  return value;
}

int Kernel::static_shared_bytes() const { return read(attribute::kernel_static_shared); }

void Kernel::allow_shared(std::size_t bytes) const {
  if (bytes <= shared_allowed_) return;
  // The limit belongs to the function, which other Kernels may share, so it is only ever raised.
  if (bytes > std::size_t(read(attribute::kernel_dynamic_shared)))
    check(driver().cuFuncSetAttribute(function_, attribute::kernel_dynamic_shared, int(bytes)),
          "reserve shared memory");
  shared_allowed_ = bytes;
}

int Kernel::blocks_per_multiprocessor(int threads, std::size_t shared_bytes) const {
  if (shared_bytes + static_shared_bytes() > std::size_t(device_.properties().shared_per_block)) return 0;
  allow_shared(shared_bytes);
  int blocks = 0;
  check(driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function_, threads, shared_bytes),
        "describe a kernel");
  return blocks;
}

void Kernel::launch_bytes(const Launch& shape, std::span<const std::byte> parameter) const {
  void* pointers[] = {const_cast<std::byte*>(parameter.data())};
  launch_pointers(shape, pointers);
}

void Kernel::launch_pointers(const Launch& shape, void** arguments) const {
  const auto& [grid, block, shared] = shape;
  if (grid.x == 0 || grid.y == 0 || grid.z == 0) return;
  ensure(grid.x <= INT32_MAX && grid.y <= 65535 && grid.z <= 65535,
         "a launch's grid is within CUDA's limits");
  device_.activate();
  allow_shared(shared);
  check(driver().cuLaunchKernel(function_, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, nullptr,
                                arguments, nullptr),
        "launch a kernel");
}

}  // namespace gcac::cuda
