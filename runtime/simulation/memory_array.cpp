#include "runtime/simulation/memory_array.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/cpu/memory.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

class MemoryReader final : public io::ArrayReader {
 public:
  MemoryReader(const MemoryArray& array, const std::string& name) : ArrayReader(name), array_(array) {
    layout_ = array.layout;
    if (!array_.strides.empty()) return;
    array_.layout.shape = array_.strides = {1};
  }

 private:
  // A piece of the last axis at a time.
  void decode(std::span<std::byte> elements) override {
    const io::Shape &shape = array_.layout.shape, &strides = array_.strides;
    const std::int64_t size = io::bytes_of(layout_.element);
    while (!elements.empty()) {
      std::int64_t offset = 0;
      for (std::int64_t axis = std::ssize(shape), rest = next_; axis-- > 0; rest /= shape[axis])
        offset += rest % shape[axis] * strides[axis];
      const std::int64_t count = std::min(shape.back() - next_ % shape.back(), std::ssize(elements) / size);
      const std::int64_t together = strides.back() == 1 ? count : 1;
      for (std::int64_t n = 0; n < count; n += together)
        std::memcpy(&elements[n * size], array_.data + (offset + n * strides.back()) * size, together * size);
      next_ += count;
      elements = elements.subspan(count * size);
    }
  }

  MemoryArray array_;
  std::int64_t next_ = 0;
};

}  // namespace

io::Shape dense_strides(const io::Shape& shape) {
  io::Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

MemoryArray host_array(const io::Layout& layout) {
  const auto buffer = std::make_shared<cpu::Buffer>(layout.count() * io::bytes_of(layout.element));
  return {layout, dense_strides(layout.shape), buffer->data(), std::nullopt, buffer};
}

std::unique_ptr<io::ArrayReader> reader_of(const MemoryArray& array, const std::string& name) {
  if (array.gpu)
    throw input_error(name, "it is on GPU {}, and here an array must be on the host", *array.gpu);
  return std::make_unique<MemoryReader>(array, name);
}

}  // namespace gcac::run
