#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

#include "gcac/error.hpp"

#pragma GCC visibility push(default)

namespace gcac::api {

struct DataType {
  char kind = 'f';  // As in NumPy: 'b' for bool, 'u', 'i' or 'f'.
  int bytes = 4;

  template <class Number>
  static constexpr DataType of() {
    return {std::is_same_v<std::remove_const_t<Number>, bool> ? 'b'
            : std::is_floating_point_v<Number>                ? 'f'
            : std::is_signed_v<Number>                        ? 'i'
                                                              : 'u',
            sizeof(Number)};
  }
  bool operator==(const DataType&) const = default;
};

// An array in memory, described as DLPack does. Copies share the elements.
struct Array {
  void* data = nullptr;
  DataType type;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;  // In elements. Empty if it is dense, with the last axis fastest.
  std::optional<int> gpu;             // Nothing for the host.
  std::shared_ptr<void> owner;        // Keeps `data` alive. The library's arrays all have one.

  // The elements of a vector or a span, which the library will only read. They must outlive the array.
  template <std::ranges::contiguous_range Numbers>
  static Array over(const Numbers& numbers, std::vector<std::int64_t> shape) {
    using Number = std::ranges::range_value_t<Numbers>;
    Array array = {
        const_cast<Number*>(std::data(numbers)), DataType::of<Number>(), std::move(shape), {}, {}, {}};
    if (array.size() != std::ssize(numbers))
      throw Error(Error::Kind::Call, "the shape is not that of the numbers");
    return array;
  }

  std::int64_t size() const {
    std::int64_t count = 1;
    for (const std::int64_t length : shape) count *= length;
    return count;
  }

  // Valid while this or a copy of it lives.
  template <class Number>
  std::span<Number> values() const& {
    if (type != DataType::of<Number>() || gpu || !strides.empty())
      throw Error(Error::Kind::Call, "the array is not a dense one of that type on the host");
    return {static_cast<Number*>(data), std::size_t(size())};
  }
  template <class Number>
  void values() const&& = delete;
};

}  // namespace gcac::api

#pragma GCC visibility pop
