#include "tools/gcac/options/console.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "runtime/support/error.hpp"

namespace gcac {

void Console::tell(const std::string& line) { std::fprintf(stderr, "%s\n", line.c_str()); }

void Console::show_progress(const std::string& bar) {
  if (isatty(STDERR_FILENO) != 0) std::fprintf(stderr, "\r%s\x1b[K", bar.c_str());
}

// It is never destroyed, since a watchdog may outlive main().
Console& console() {
  static Console& only = *new Console;
  return only;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw machine_error("cannot write to standard output: {}", std::strerror(errno));
}

}  // namespace gcac
