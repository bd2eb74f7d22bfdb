#include "tools/gcac/runner/interrupt.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <set>
#include <thread>

#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"
#include "tools/gcac/options/console.hpp"

namespace gcac::run {
namespace {

constexpr std::int64_t not_yet = -1;
std::atomic<std::int64_t> first_signal_milliseconds = not_yet;
sem_t signalled;

void on_signal(int signal) {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  std::int64_t first = not_yet;
  console().interrupt();
  if (first_signal_milliseconds.compare_exchange_strong(first, now)) return void(sem_post(&signalled));
  // `timeout` and job schedulers send one request twice: to the process, and to its group.
  if (now - first < 1000 || signal == SIGHUP) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

struct Stepping {
  std::function<std::string()> rescue;
  Stopwatch watch;
};

struct Work {
  std::mutex mutex;
  std::set<const Stepping*> stepping;
  int saving = 0;
  double longest_seconds = 0;
};

// It is never destroyed, since the watchdog outlives main().
Work& work() {
  static Work& only = *new Work;
  return only;
}

void watch_for_endless_steps() {
  constexpr double least_patience = 3, patience_factor = 4;
  while (sem_wait(&signalled) != 0) continue;
  for (const Stopwatch since_signal;; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    const std::scoped_lock lock(work().mutex);
    const double patience = least_patience + patience_factor * work().longest_seconds;
    const auto is_stuck = [&](const Stepping* one) {
      return std::min(one->watch.seconds(), since_signal.seconds()) > patience;
    };
    if (work().saving > 0 || work().stepping.empty() || !std::ranges::all_of(work().stepping, is_stuck))
      continue;
    std::string advice;
    for (const Stepping* stuck : work().stepping) advice = std::max(advice, stuck->rescue());
    console().tell("interrupted in a step that does not end" + advice);
    _exit(int(Status::Interrupted));
  }
}

class SignalSupervisor final : public Supervisor {
 public:
  void on_start() override { catch_interrupts(); }

  Activity stepping(const std::function<std::string()>& rescue) override {
    const std::scoped_lock lock(work().mutex);
    auto* const stepping = new Stepping{rescue};
    work().stepping.insert(stepping);
    return {stepping, [](const Stepping* ended) {
              const std::scoped_lock end_lock(work().mutex);
              work().stepping.erase(ended);
              work().longest_seconds = std::max(work().longest_seconds, ended->watch.seconds());
              delete ended;
            }};
  }

  Activity saving() override {
    const std::scoped_lock lock(work().mutex);
    ++work().saving;
    return {&work(), [](Work* all) {
              const std::scoped_lock end_lock(all->mutex);
              --all->saving;
            }};
  }
};

}  // namespace

void catch_interrupts() {
  static std::once_flag once;
  std::call_once(once, [] {
    sem_init(&signalled, 0, 0);
    std::thread(watch_for_endless_steps).detach();
    std::signal(SIGINT, on_signal);
    std::signal(SIGTERM, on_signal);
    // Under nohup the run goes on.
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) std::signal(SIGHUP, on_signal);
  });
}

Supervisor& signal_supervisor() {
  static SignalSupervisor only;
  return only;
}

}  // namespace gcac::run
