#include "runtime/cpu/team.hpp"

#include <omp.h>

#include <atomic>
#include <vector>

namespace gcac::cpu {
namespace {

// Processors fetch cache lines in pairs.
struct alignas(128) PartsLeft {
  std::atomic<std::int64_t> next;
  std::int64_t end;
};

}  // namespace

void share_out(int threads, std::int64_t parts, const std::function<void(std::int64_t)>& work) {
  if (threads == 1) {
    for (std::int64_t part = 0; part < parts; ++part) work(part);
    return;
  }
  std::vector<PartsLeft> shares(threads);
  for (int thread = 0; thread < threads; ++thread) {
    shares[thread].next.store(parts * thread / threads, std::memory_order_relaxed);
    shares[thread].end = parts * (thread + 1) / threads;
  }
#pragma omp parallel num_threads(threads)
  for (int turn = 0; turn < threads; ++turn) {
    PartsLeft& share = shares[(omp_get_thread_num() + turn) % threads];
    // Looking first leaves a finished share's cache line with all its readers.
    while (share.next.load(std::memory_order_relaxed) < share.end)
      if (const std::int64_t part = share.next++; part < share.end) work(part);
  }
}

}  // namespace gcac::cpu
