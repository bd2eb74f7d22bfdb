#pragma once

// Reads a zip archive where it lies. minizip writes ours, but its version 1.1, which Debian 12 has, misreads
// the size and place of any entry past 4 GB.

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct z_stream_s;

namespace gcac::io {

struct ZipEntry {
  std::string_view packed;
  bool deflated = false;
  std::uint64_t size = 0;
  std::uint32_t checksum = 0;
};

// The entries by name. They point into `archive`. `name` is for messages.
std::map<std::string_view, ZipEntry> zip_directory(std::string_view archive, const std::string& name);

// An entry's bytes, in order. The checksum is verified as the last of them is read.
class ZipStream {
 public:
  ZipStream(const ZipEntry& entry, std::string name);

  void read(std::span<std::byte> bytes);
  const char* position() const { return rest_.packed.data(); }

 private:
  void inflate_into(std::span<std::byte> bytes);

  ZipEntry rest_;
  std::string name_;
  std::uint32_t checksum_ = 0;
  std::shared_ptr<z_stream_s> inflater_;
};

}  // namespace gcac::io
