#include "runtime/support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <optional>
#include <utility>

#include "runtime/support/error.hpp"

namespace gcac {
namespace spawning {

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

// A program that has been started, and what it prints.
class Process {
 public:
  // With an `input`, it takes none of our other files, and none of the signals that ask us to end.
  Process(const std::vector<std::string>& command, std::optional<int> input) {
    std::vector<char*> words(command.size() + 1);
    for (std::size_t n = 0; n < command.size(); ++n) words[n] = const_cast<char*>(command[n].c_str());
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out_.descriptor(), 1);
    posix_spawn_file_actions_adddup2(&actions, err_.descriptor(), 2);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    if (input) {
      posix_spawn_file_actions_adddup2(&actions, *input, 0);
      close_other_files(actions);
      shield(attributes);
    } else {
      posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    }
    const int failure = posix_spawnp(&id_, command[0].c_str(), &actions, &attributes, words.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) throw machine_error("cannot start {}: {}", command[0], std::strerror(failure));
  }

  ~Process() {
    if (status_) return;
    kill(id_, SIGKILL);
    reap();
  }

  Finished wait() {
    if (!status_) reap();
    return {*status_, out_.text(), err_.text()};
  }

 private:
  // posix_spawn_file_actions_addclosefrom_np would need glibc 2.34.
  static void close_other_files(posix_spawn_file_actions_t& actions) {
    std::error_code ignored;
    for (const auto& file : std::filesystem::directory_iterator("/proc/self/fd", ignored))
      if (const int descriptor = std::stoi(file.path().filename()); descriptor > STDERR_FILENO)
        posix_spawn_file_actions_addclose(&actions, descriptor);
  }

  // A terminal signals a group of processes, and a job scheduler each one of the job.
  static void shield(posix_spawnattr_t& attributes) {
    sigset_t blocked;
    sigemptyset(&blocked);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&blocked, signal);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  }

  void reap() {
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
    }
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }

  Capture out_, err_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

}  // namespace spawning

Finished run_program(const std::vector<std::string>& command) {
  return spawning::Process(command, {}).wait();
}

struct FedProgram::Child {
  // Sockets, since a write to a pipe whose reader has died raises SIGPIPE.
  int ends[2] = {-1, -1};
  std::optional<spawning::Process> process;

  ~Child() {
    process.reset();
    for (const int end : ends)
      if (end >= 0) close(end);
  }
};

FedProgram::FedProgram(const std::vector<std::string>& command) : child_(std::make_unique<Child>()) {
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, child_->ends) != 0)
    throw machine_error("cannot start {}: {}", command[0], std::strerror(errno));
  child_->process.emplace(command, child_->ends[1]);
  close(std::exchange(child_->ends[1], -1));
}

FedProgram::~FedProgram() = default;

bool FedProgram::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(child_->ends[0], bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return true;
}

Finished FedProgram::finish() {
  shutdown(child_->ends[0], SHUT_WR);
  return child_->process->wait();
}

}  // namespace gcac
