#include "runtime/jit/tools.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace gcac::jit {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

void report_rejection(std::string_view compiler, const std::vector<std::string>& options,
                      std::string_view log, std::string_view source) {
  std::error_code ignored;
  std::string path = std::filesystem::temp_directory_path(ignored) / "gcac-bug-XXXXXX.log";
  close(mkstemps(path.data(), 4));
  OutputFile file(path, 0600);
  file.write(formatted("{} {}\n\n{}\n----- source -----\n{}", compiler, joined(options, " "), log, source));
  file.commit();
  throw Error(Status::Bug,
              formatted("internal error: {} rejected the code that gcac generated. This is a bug "
                        "in gcac; please report it with the file {}",
                        compiler, path));
}

}  // namespace gcac::jit
