#pragma once

// NumPy's .npz: a zip archive of .npy files. Entries are streamed, and may be of any size.

#include "runtime/io/array.hpp"
#include "runtime/io/input_bytes.hpp"
#include "runtime/io/zip_archive.hpp"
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

  const std::string& name() const { return name_; }
  bool has(const std::string& entry) const { return entries_.contains(entry + ".npy"); }
  // A missing entry is an input error.
  std::unique_ptr<ArrayReader> open(const std::string& entry) const;
  std::string text(const std::string& entry) const;

 private:
  InputBytes bytes_;
  std::string name_;
  std::map<std::string_view, ZipEntry> entries_;
};

}  // namespace gcac::io
