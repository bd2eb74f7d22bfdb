#pragma once

#include <string>
#include <string_view>

namespace gcac {

// A private folder in TMPDIR, which is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string path(std::string_view name) const;

 private:
  std::string folder_;
};

}  // namespace gcac
