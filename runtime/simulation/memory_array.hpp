#pragma once

#include <memory>
#include <optional>

#include "runtime/io/array.hpp"

namespace gcac::run {

// An array in the host's memory, or in a GPU's.
struct MemoryArray {
  io::Layout layout;
  io::Shape strides;  // In elements.
  std::byte* data = nullptr;
  std::optional<int> gpu;
  std::shared_ptr<void> owner;  // Null if the memory is someone else's.

  // For arrays on the host that are dense and in C order.
  std::span<std::byte> bytes() const {
    return {data, std::size_t(layout.count() * io::bytes_of(layout.element))};
  }
};

// Those of C order.
io::Shape dense_strides(const io::Shape& shape);

// Dense zeros on the host.
MemoryArray host_array(const io::Layout& layout);

// Reads an array that is on the host, and whose memory outlives the reader. `name` is for messages.
std::unique_ptr<io::ArrayReader> reader_of(const MemoryArray& array, const std::string& name);

}  // namespace gcac::run
