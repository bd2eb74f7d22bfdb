#include "runtime/cpu/worker.hpp"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <strings.h>

#include <cstdlib>
#include <vector>

#include "runtime/cpu/contention.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::cpu {
namespace {

constexpr std::chrono::duration<double> between_checks(50e-6);

// Waking takes some tens of microseconds, which is little beside a pause of over a millisecond.
double seconds_before_sleep() {
  static const char* const policy = std::getenv("OMP_WAIT_POLICY");
  static const bool is_passive = policy != nullptr && strcasecmp(policy, "passive") == 0;
  return is_passive ? 0 : 1e-3;
}

// Returns whether the condition came true in time.
template <class Condition>
bool spin_until(double seconds, Condition is_met) {
  if (is_met()) return true;
  for (const Stopwatch watch; watch.seconds() < seconds;)
    for (int turn = 0; turn < 64; ++turn) {
#if defined(__x86_64__)
      __builtin_ia32_pause();
#else
      asm volatile("isb");
#endif
      if (is_met()) return true;
    }
  return false;
}

// Under OMP_PROC_BIND the owner is bound to one place, and a new thread inherits that.
void allow_all_places(std::thread& thread) {
  if (omp_get_proc_bind() == omp_proc_bind_false) return;
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cpus(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpus.data());
    for (const int cpu : cpus) CPU_SET(cpu, &allowed);
  }
  pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
}

}  // namespace

Worker::Worker(const Invitation& invitation, int thread, std::function<void()> task)
    : invitation_(invitation), number_(thread), task_(std::move(task)) {
  sem_init(&wake_up_, 0, 0);
  thread_ = std::thread([this] {
    while (accept()) {
      task_();
      state_.store(State::Spinning, std::memory_order_release);
    }
  });
  allow_all_places(thread_);
}

Worker::~Worker() {
  is_dismissed_ = true;
  wake();
  thread_.join();
  sem_destroy(&wake_up_);
}

void Worker::wake() {
  if (state_ == State::Asleep && change(State::Asleep, State::Spinning)) sem_post(&wake_up_);
}

int Worker::wait() {
  const auto is_done = [&] { return state_ != State::Working; };
  int sleeps = 0;
  for (double before = -1; !spin_until(between_checks.count(), is_done);) {
    // A worker whose clock stands still has lost its core, and may need ours.
    const double now = cpu_seconds(thread_.native_handle());
    if (!has_exact_cpu_clocks()) {
      std::this_thread::yield();
    } else if (now == before) {
      std::this_thread::sleep_for(between_checks);
      ++sleeps;
    }
    before = now;
  }
  return sleeps;
}

// Waits for an invitation. Returns false for a dismissal. The worker and its owner each write their own word
// and then read the other's, so at least one of them sees what the other did.
bool Worker::accept() {
  Invitation::Call call;
  const auto is_wanted = [&] {
    call = invitation_.call();
    return (call.threads > number_ && call != answered_) || is_dismissed_;
  };
  for (;;) {
    if (spin_until(seconds_before_sleep(), is_wanted)) {
      if (is_dismissed_) return false;
      answered_ = call;
      state_ = State::Working;
      if (invitation_.call() == call) return true;
      state_ = State::Spinning;
    } else {
      state_ = State::Asleep;
      if (is_wanted()) wake();
      while (sem_wait(&wake_up_) != 0) continue;
    }
  }
}

}  // namespace gcac::cpu
