#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace gcac::io {

// All of a file, with no copy of it in memory: it is mapped, and pages that have been read are given back.
class InputBytes {
 public:
  static InputBytes of_file(const std::string& path);
  explicit InputBytes(std::string bytes);

  std::string_view view() const { return view_; }
  // As UTF-8. That is read where it lies, so that a large file is never held.
  std::string_view text(const std::string& name);
  // A hint that what lies before `position` will not be read again soon.
  void release_before(const char* position);

 private:
  InputBytes() = default;

  std::shared_ptr<const void> owner_;
  std::string_view view_;
  bool mapped_ = false;
  std::size_t released_ = 0;
};

}  // namespace gcac::io
