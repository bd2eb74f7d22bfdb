#include "runtime/support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "runtime/support/error.hpp"

namespace gcac {
namespace {

// A file in memory. Unlike a pipe, it never makes the writer wait.
class Capture {
 public:
  Capture() : descriptor_(memfd_create("output", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw machine_error("cannot make a file in memory: {}", std::strerror(errno));
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  std::string text() const {
    std::string bytes(lseek(descriptor_, 0, SEEK_END), '\0');
    ensure(pread(descriptor_, bytes.data(), bytes.size(), 0) == std::ssize(bytes), "memory can be read");
    return bytes;
  }

 private:
  int descriptor_;
};

}  // namespace

Finished run_program(const std::vector<std::string>& command) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t n = 0; n < command.size(); ++n) words[n] = const_cast<char*>(command[n].c_str());
  const Capture out, err;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out.descriptor(), 1);
  posix_spawn_file_actions_adddup2(&actions, err.descriptor(), 2);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, command[0].c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw machine_error("cannot start {}: {}", command[0], std::strerror(failure));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out.text(), err.text()};
}

}  // namespace gcac
