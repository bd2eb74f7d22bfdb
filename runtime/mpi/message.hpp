#pragma once

// What processes send each other. They run one build, so values go as they lie in memory.

#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/support/error.hpp"

namespace gcac::mpi {

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <Plain... Values>
void put(std::string& message, Values... values) {
  (message.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

template <class Values>
void put_all(std::string& message, const Values& values) {
  const std::span bytes = std::as_bytes(std::span(values));
  put(message, bytes.size());
  if (!bytes.empty()) message.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

// Takes values out in the order that they were put in.
class Reader {
 public:
  explicit Reader(std::string_view message) : rest_(message) {}

  bool empty() const { return rest_.empty(); }

  template <Plain T>
  T take() {
    T value = {};
    advance(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  // What put_all() was given.
  std::string_view take_bytes() { return advance(take<std::size_t>()); }

  template <Plain T>
  std::vector<T> take_all() {
    const std::string_view bytes = take_bytes();
    std::vector<T> values(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
    return values;
  }

 private:
  std::string_view advance(std::size_t size) {
    ensure(size <= rest_.size(), "a message holds what is taken from it");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace gcac::mpi
