#pragma once

#include <cstdio>
#include <span>
#include <string>
#include <string_view>

namespace gcac {

// A whole file. One that cannot be read, or is longer than `limit` bytes, is an input error.
std::string read_file(const std::string& path, std::size_t limit);

// The same as text: a byte-order mark is honoured and removed, and every line ends in '\n' alone.
std::string read_text(const std::string& path, std::size_t limit);
std::string decode_text(std::string bytes, const std::string& path);

// ".npy" for "Data.NPY".
std::string extension_of(std::string_view path);
std::string lower_case(std::string_view text);

// A file that appears whole or not at all: it is written under another name, and commit() renames it.
// A device or a pipe is written directly.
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
  const std::string& path() const { return path_; }
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string destination_;
  std::string temporary_;
  std::FILE* stream_ = nullptr;
};

void write_file(const std::string& path, std::string_view bytes);

// Refuses, before the work is done, a path where an OutputFile could not be made. Leaves nothing behind.
void require_writable(const std::string& path);

// Writes to standard output. A closed pipe or a full disk is a machine error.
void print(std::string_view text);
// Writes "note: " and a line to standard error, unless this process has said the same already.
void note(const std::string& line);

}  // namespace gcac
