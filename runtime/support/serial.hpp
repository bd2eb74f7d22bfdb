#pragma once

// Values as bytes, for modules and for messages between processes. Only the build that wrote them reads them.

#include <cereal/archives/binary.hpp>
#include <cereal/types/common.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

namespace gcac {

template <class... Values>
void put(std::string& bytes, const Values&... values) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(values...);
  bytes += stream.view();
}

// Takes values out in the order that they were put in.
class Unpacker {
 public:
  explicit Unpacker(std::string bytes) : stream_(std::move(bytes)), archive_(stream_) {}

  bool empty() const { return stream_.rdbuf()->sgetc() == EOF; }

  template <class T>
  T take() {
    T value = {};
    archive_(value);
    return value;
  }

 private:
  std::istringstream stream_;
  cereal::BinaryInputArchive archive_;
};

}  // namespace gcac
