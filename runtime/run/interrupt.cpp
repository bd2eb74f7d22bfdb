#include "runtime/run/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace gcac::run {
namespace {

constexpr std::int64_t not_yet = -1;
std::atomic<std::int64_t> first_signal_milliseconds = not_yet;

void on_signal(int signal) {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  std::int64_t first = not_yet;
  // `timeout` and job schedulers send one request twice: to the process, and to its group.
  if (first_signal_milliseconds.compare_exchange_strong(first, now) || now - first < 1000) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void catch_interrupts() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
}

bool interrupted() { return first_signal_milliseconds != not_yet; }

}  // namespace gcac::run
