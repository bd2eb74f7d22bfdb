#pragma once

// With more threads than free cores, one of them is often descheduled in the middle of a part, for a time
// slice of some milliseconds. That dwarfs a short loop, so such loops are quicker on fewer threads.

#include <pthread.h>

#include <climits>
#include <cstdint>
#include <optional>

#include "runtime/support/progress.hpp"

namespace gcac::cpu {

// How long a thread has run.
double cpu_seconds(pthread_t thread);
// Some sandboxes count that only in ticks.
bool has_exact_cpu_clocks();

// A few time slices.
constexpr double seconds_a_sample = 0.01;

// About so long, or one longer loop, of the thread that calls the loops.
struct Sample {
  double stalled = 0;  // The share of it in which the thread had no core, or waited for one that had none.
  double seconds_a_loop = 0;
  double seconds = seconds_a_sample;
};

// Takes samples of the thread that made it.
class ContentionMeter {
 public:
  void begin_loop() { loop_ = {}; }
  // The times that the thread slept because a worker had no core.
  void count_sleeps(int sleeps) { period_.sleeps += sleeps; }
  std::optional<Sample> end_loop();

 private:
  static std::int64_t own_voluntary_switches();
  static std::int64_t process_preemptions();

  struct Period {
    Stopwatch watch;
    double cpu_at_start = cpu_seconds(pthread_self());
    std::int64_t switches_at_start = own_voluntary_switches();
    std::int64_t preemptions_at_start = process_preemptions();
    std::int64_t sleeps = 0, loops = 0;
    double seconds_in_loops = 0;
  };

  Period period_;
  Stopwatch loop_;
};

// Drops threads while they stall. Tries one more from time to time, and less often the more that has failed.
class ThreadLimit {
 public:
  int of(int most_threads) const { return limit_ < most_threads ? limit_ : most_threads; }
  void adjust(const Sample& sample, int most_threads);

 private:
  static constexpr int shortest_backoff = 3, longest_backoff = 48;  // In samples.

  int limit_ = INT_MAX;
  double slack_ = 0;  // Seconds of stalls that the calm samples before have made up for.
  int backoff_ = shortest_backoff;
  int samples_to_wait_ = 0;
  int stalls_in_a_row_ = 0;
  int before_stalls_ = 1, fewest_ = 1;  // Threads, before those and after.
};

}  // namespace gcac::cpu
