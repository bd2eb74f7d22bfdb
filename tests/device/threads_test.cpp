// How the CPU's threads share a loop, and how many of them do.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <latch>
#include <vector>

#include "runtime/cpu/contention.hpp"
#include "runtime/cpu/parallel_for.hpp"
#include "runtime/cpu/worker.hpp"
#include "tests/support/catch.hpp"

namespace gcac::testing {
namespace {

// The counts are not atomic, since each loop must see all that the one before it wrote.
bool does_each_part_once(int threads, std::int64_t parts, int loops) {
  std::vector<int> visits(parts);
  for (int loop = 1; loop <= loops; ++loop) {
    cpu::parallel_for(threads, parts, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t part = first; part < last; ++part) ++visits[part];
    });
    if (std::ranges::count(visits, loop) != parts) return false;
  }
  return true;
}

// Ends only if each part has a thread of its own. A new thread has not met contention yet.
template <class Work>
void on_threads_at_once(int threads, Work work) {
  std::thread([&] {
    std::latch all_began(threads);
    cpu::parallel_for(threads, threads, [&](std::int64_t part, std::int64_t /*last*/) {
      all_began.arrive_and_wait();
      work(part);
    });
  }).join();
}

TEST_CASE("Threads do each part once") {
  const int threads = GENERATE(1, 3, 40, 2);
  CHECK(does_each_part_once(threads, GENERATE(0, 1, 2, 1000), 200));
}

TEST_CASE("Several threads may each run loops at once") {
  std::vector<std::future<bool>> callers(3);
  for (auto& caller : callers) caller = std::async(std::launch::async, does_each_part_once, 3, 50, 5000);
  for (auto& caller : callers) CHECK(caller.get());
}

TEST_CASE("A loop inside a loop stays on its thread") {
  std::vector<int> calls(4);
  on_threads_at_once(4, [&](std::int64_t part) {
    cpu::parallel_for(4, 100, [&](std::int64_t, std::int64_t) { ++calls[part]; });
  });
  CHECK(calls == std::vector{1, 1, 1, 1});
  CHECK(!cpu::is_in_parallel());
}

TEST_CASE("The child of a fork gets workers of its own") {
  const auto meet = [] {
    std::latch both_began(2);
    cpu::parallel_for(
        2, 2, [&](std::int64_t first, std::int64_t last) { both_began.arrive_and_wait(last - first); });
  };
  int status = -1;
  std::thread([&] {
    meet();
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      meet();
      _exit(0);
    }
    waitpid(child, &status, 0);
  }).join();
  CHECK(status == 0);
}

TEST_CASE("A worker wakes for an invitation, and does nothing after one is closed") {
  std::atomic<int> tasks = 0, tasks_of_spare = 0;
  cpu::Invitation invitation;
  cpu::Worker worker(invitation, 1, [&] { ++tasks; }), spare(invitation, 2, [&] { ++tasks_of_spare; });
  for (int round = 0; round < 5; ++round) {
    invitation.open(2);
    worker.wake();
    invitation.close();
    worker.wait();
    const int before = tasks;
    // Long enough for it to fall asleep.
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    CHECK(tasks == before);
    invitation.open(2);
    worker.wake();
    spare.wake();
    while (tasks == before) std::this_thread::yield();
    invitation.close();
    worker.wait();
    CHECK(tasks == before + 1);
  }
  CHECK(tasks_of_spare == 0);
}

// The thread counts of so many samples, on a machine that stalls with more threads than it has free cores.
std::vector<int> counts_with(cpu::ThreadLimit& limit, int free_cores, int samples,
                             double seconds_a_loop = 1e-4) {
  std::vector<int> counts(samples);
  for (int& threads : counts) {
    threads = limit.of(16);
    limit.adjust(
        {threads > free_cores ? std::max(0.3, 1 - double(free_cores) / threads) : 0.01, seconds_a_loop}, 16);
  }
  return counts;
}

TEST_CASE("The threads follow the free cores") {
  const int free_cores = GENERATE(1, 7, 15);
  cpu::ThreadLimit limit;
  CHECK(counts_with(limit, 16, 50) == std::vector(50, 16));
  counts_with(limit, free_cores, 100);
  CHECK(std::ranges::count(counts_with(limit, free_cores, 1000), free_cores) > 900);
  CHECK(counts_with(limit, 16, 100).back() == 16);
}

TEST_CASE("Stalls that fewer threads do not cure cost no more threads than their share") {
  cpu::ThreadLimit limit;
  for (int sample = 0; sample < 50; ++sample) limit.adjust({0.25, 1e-4}, 16);
  CHECK(limit.of(16) == 12);
}

TEST_CASE("A stall now and then costs no thread") {
  cpu::ThreadLimit limit;
  for (int sample = 1; sample <= 1000; ++sample) limit.adjust({sample % 5 == 0 ? 0.6 : 0.02, 1e-4}, 16);
  CHECK(limit.of(16) == 16);
}

TEST_CASE("No run of samples leaves fewer than one thread") {
  const int most_threads = GENERATE(2, 3, 16);
  const cpu::Sample kinds[] = {{0, 1e-4}, {0.9, 1e-4}, {0, 0.1}, {0.9, 0.1}};
  int fewest = most_threads;
  for (int choices = 0; choices < 1 << 16; ++choices) {
    cpu::ThreadLimit limit;
    for (int sample = 0; sample < 8; ++sample) {
      limit.adjust(kinds[choices >> 2 * sample & 3], most_threads);
      fewest = std::min(fewest, limit.of(most_threads));
    }
  }
  CHECK(fewest == 1);
}

TEST_CASE("Long loops keep all threads on a busy machine") {
  cpu::ThreadLimit limit;
  CHECK(counts_with(limit, 1, 50, 0.1) == std::vector(50, 16));
}

}  // namespace
}  // namespace gcac::testing
