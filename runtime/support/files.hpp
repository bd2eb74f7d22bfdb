#pragma once

#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/support/ledger.hpp"

namespace gcac {

// A whole file. One that cannot be read, or is longer than `limit` bytes, is an input error.
std::string read_file(const std::string& path, std::size_t limit);

// The same for a file of the user's, which no output may then replace.
std::string read_input(const std::string& path, std::size_t limit);

// The same as text: UTF-8 with no byte-order mark, in which every line ends in '\n' alone.
std::string read_text(const std::string& path, std::size_t limit);
std::string decode_text(std::string bytes, const std::string& path);
// Bytes as UTF-8, by their byte-order mark. The result lies in `bytes`, or else in `converted`.
std::string_view as_utf8(std::string_view bytes, std::string& converted, const std::string& path);

// ".npy" for "Data.NPY".
std::string extension_of(std::string_view path);
std::string lower_case(std::string_view text);

// A file that appears whole or not at all: it is written under another name, and commit() renames it.
// A device or a pipe is written directly. A file that is replaced keeps its mode, and gains only the
// `permissions` to execute.
class OutputFile {
 public:
  explicit OutputFile(std::string path, int permissions = 0666);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void write(std::span<const std::byte> bytes);
  // For libraries that write by themselves. commit() notices their errors.
  std::FILE* stream() const { return stream_; }
  // For those that must open it too: its absolute name until commit(). A device or a pipe is refused.
  const std::string& lend();
  const std::string& path() const { return path_; }
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string destination_;
  std::string temporary_;
  std::FILE* stream_ = nullptr;
  std::optional<unsigned> mode_;  // That it had before it was lent.
};

void write_file(const std::string& path, std::string_view bytes);

// Claims an output before the work is done, and refuses a path where it could not be made. Leaves nothing
// behind.
void reserve_output(const std::string& path, const std::string& owner, FileKind kind = FileKind::Plain);
// Refuses a pipe or a device, for an output that cannot be written to one.
void require_plain_file(const std::string& path);
bool is_file(const std::string& path);
bool is_readable_file(const std::string& path);
// A name like `path` that no file has, with `remark` before the extension.
std::string unused_name(const std::string& path, std::string_view remark);

}  // namespace gcac
