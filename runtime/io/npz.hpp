#pragma once

// NumPy's .npz: a zip archive of .npy files. Entries are streamed, and may be of any size.

#include "runtime/io/array.hpp"
#include "runtime/io/input_bytes.hpp"
#include "runtime/support/files.hpp"

namespace gcac::io {

class NpzWriter : public ArrayWriter {
 public:
  explicit NpzWriter(const std::string& path);

  // Starts an array, whose elements are then written.
  void begin(const std::string& name, const Layout& layout);
  void write(std::span<const std::byte> elements) override;
  void add_text(const std::string& name, std::string_view text);
  void commit() override;

 private:
  void begin_entry(const std::string& name, std::string_view header);
  void check(int result) const;

  OutputFile file_;
  std::unique_ptr<void, int (*)(void*)> zip_;
};

// Each entry's checksum is verified as its last element is read.
class NpzReader {
 public:
  NpzReader(InputBytes bytes, std::string name);
  NpzReader(const NpzReader&) = delete;
  NpzReader& operator=(const NpzReader&) = delete;

  const std::string& name() const { return name_; }
  bool has(const std::string& entry);
  // A missing entry is an input error. The reader is valid until the next call to this object.
  std::unique_ptr<ArrayReader> open(const std::string& entry);
  std::string text(const std::string& entry);

 private:
  class Entry;

  InputBytes bytes_;
  std::uint64_t position_ = 0;
  std::string name_;
  std::unique_ptr<void, int (*)(void*)> zip_;
};

}  // namespace gcac::io
