#include "runtime/support/temporary_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "runtime/support/error.hpp"

namespace gcac {

TemporaryFolder::TemporaryFolder() {
  const char* const named = std::getenv("TMPDIR");
  const std::string parent =
      named == nullptr || *named == 0 ? "/tmp" : std::filesystem::absolute(named).string();
  folder_ = parent + "/gcac-XXXXXX";
  if (mkdtemp(folder_.data()) == nullptr)
    throw machine_error("cannot make a folder in {}: {}; set TMPDIR to another", parent,
                        std::strerror(errno));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string TemporaryFolder::path(std::string_view name) const { return formatted("{}/{}", folder_, name); }

}  // namespace gcac
