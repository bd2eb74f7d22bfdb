#include "runtime/io/input_bytes.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace gcac::io {

InputBytes::InputBytes(std::string bytes) {
  const auto text = std::make_shared<const std::string>(std::move(bytes));
  owner_ = text;
  view_ = *text;
}

InputBytes InputBytes::of_file(const std::string& path) {
  std::error_code unsized;
  const std::size_t size = std::filesystem::file_size(path, unsized);
  // A pipe cannot be mapped, and has to be held.
  if (unsized || size == 0) return InputBytes(read_file(path, std::size_t(1) << 30));
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw input_error(path, "cannot read the file: {}", std::strerror(errno));
  void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (start == MAP_FAILED) throw machine_error("cannot map {} into memory: {}", path, std::strerror(errno));
  InputBytes bytes;
  bytes.owner_ = std::shared_ptr<void>(start, [size](void* mapping) { munmap(mapping, size); });
  bytes.view_ = {static_cast<const char*>(start), size};
  bytes.mapped_ = true;
  return bytes;
}

std::string_view InputBytes::text(const std::string& name) {
  std::string converted;
  const std::string_view utf8 = as_utf8(view_, converted, name);
  if (converted.empty()) return utf8.empty() ? view_.substr(view_.size()) : utf8;
  *this = InputBytes(std::move(converted));
  return view_;
}

void InputBytes::release_before(const char* position) {
  constexpr std::size_t unit = 4 << 20;
  const std::size_t end = std::size_t(position - view_.data()) / unit * unit;
  if (mapped_ && end > released_)
    madvise(const_cast<char*>(view_.data()) + released_, end - released_, MADV_DONTNEED);
  released_ = end;
}

}  // namespace gcac::io
