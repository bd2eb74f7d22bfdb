#include "runtime/cpu/contention.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <utility>

namespace gcac::cpu {
namespace {

constexpr double most_stalled = 0.2;
// Enough for another program's short burst, which is over before fewer threads could help.
constexpr double most_slack = 0.03;
// So many sleeps alone are `most_stalled` of a sample, so it can end early.
constexpr int most_sleeps = 16;
// A loop that outlasts a time slice gains even by a thread that has a core for half of the time.
constexpr double long_loop_seconds = 0.008;

}  // namespace

double cpu_seconds(pthread_t thread) {
  clockid_t clock{};
  timespec time{};
  if (pthread_getcpuclockid(thread, &clock) == 0) clock_gettime(clock, &time);
  return double(time.tv_sec) + 1e-9 * double(time.tv_nsec);
}

bool has_exact_cpu_clocks() {
  static const bool is_exact = [] {
    const double before = cpu_seconds(pthread_self());
    for (const Stopwatch watch; watch.seconds() < 5e-6;) continue;
    const double passed = cpu_seconds(pthread_self()) - before;
    return passed > 0 && passed < 1e-3;
  }();
  return is_exact;
}

std::int64_t ContentionMeter::own_voluntary_switches() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

std::int64_t ContentionMeter::process_preemptions() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nivcsw;
}

std::optional<Sample> ContentionMeter::end_loop() {
  period_.seconds_in_loops += loop_.seconds();
  ++period_.loops;
  const double seconds = period_.watch.seconds();
  if ((seconds < seconds_a_sample && period_.sleeps < most_sleeps) || !has_exact_cpu_clocks())
    return std::nullopt;
  const Period past = std::exchange(period_, {});
  double stalled = seconds - (period_.cpu_at_start - past.cpu_at_start);
  // The thread also slept for its own reasons, such as a file, perhaps for all the time between loops.
  if (period_.switches_at_start - past.switches_at_start > past.sleeps)
    stalled -= seconds - past.seconds_in_loops;
  // Page faults and a hypervisor stop threads too, and would stop fewer threads just as long.
  if (period_.preemptions_at_start == past.preemptions_at_start) stalled = 0;
  return Sample{std::max(stalled, 0.0) / seconds, past.seconds_in_loops / double(past.loops), seconds};
}

void ThreadLimit::adjust(const Sample& sample, int most_threads) {
  const int threads = of(most_threads);
  const bool is_long = sample.seconds_a_loop > long_loop_seconds;
  const double slack = slack_ + (most_stalled - sample.stalled) * sample.seconds;
  slack_ = std::clamp(slack, 0.0, most_slack);
  stalls_in_a_row_ = !is_long && slack < 0 ? std::min(stalls_in_a_row_ + 1, most_threads) : 0;
  if (is_long) {
    limit_ = INT_MAX;
  } else if (stalls_in_a_row_ > 0) {
    if (stalls_in_a_row_ == 1) fewest_ = before_stalls_ = threads;
    // To use any fewer threads would cost more than the stalls do.
    fewest_ = std::clamp(int(before_stalls_ * (1 - sample.stalled)), 1, fewest_);
    limit_ = std::max(fewest_, threads - stalls_in_a_row_);
    if (stalls_in_a_row_ == 1)
      samples_to_wait_ = std::exchange(backoff_, std::min(4 * backoff_, longest_backoff));
  } else if (samples_to_wait_ > 0) {
    --samples_to_wait_;
  } else {
    // A thread that was added as a trial is dropped at its first stall.
    if (threads < most_threads) slack_ = 0;
    limit_ = threads + 1 < most_threads ? threads + 1 : INT_MAX;
    backoff_ = std::max(backoff_ - 1, shortest_backoff);
  }
}

}  // namespace gcac::cpu
