#include "runtime/cpu/parallel_for.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <span>
#include <system_error>
#include <vector>

#include "runtime/cpu/contention.hpp"
#include "runtime/cpu/control_groups.hpp"
#include "runtime/cpu/worker.hpp"

namespace gcac::cpu {
namespace {

thread_local bool is_doing_parts = false;

// Processors fetch cache lines in pairs.
struct alignas(128) PartsLeft {
  std::atomic<std::int64_t> next;
  std::int64_t end;
};

void do_parts(std::span<PartsLeft> shares, std::size_t thread, const PartsWork& work) noexcept {
  is_doing_parts = true;
  for (std::size_t turn = 0; turn < shares.size(); ++turn) {
    PartsLeft& share = shares[(thread + turn) % shares.size()];
    // A load before the increment keeps a finished share's cache line shared.
    while (share.next.load(std::memory_order_relaxed) < share.end)
      if (const std::int64_t part = share.next++; part < share.end) work(part, part + 1);
  }
  is_doing_parts = false;
}

class ThreadPool {
 public:
  void run(int most_threads, std::int64_t parts, const PartsWork& work) {
    const int threads = start_workers(limit_.of(most_threads));
    meter_.begin_loop();
    if (threads == 1)
      work(0, parts);
    else
      share(threads, parts, work);
    if (const std::optional<Sample> sample = meter_.end_loop()) limit_.adjust(*sample, most_threads);
  }

 private:
  // Returns how many threads there are to use. Where the system grants no more, fewer do the same work.
  int start_workers(int threads) {
    try {
      for (int thread = int(workers_.size()) + 1; !is_refused_ && thread < threads; ++thread)
        workers_.push_back(std::make_unique<Worker>(invitation_, thread,
                                                    [this, thread] { do_parts(shares_, thread, *work_); }));
    } catch (const std::system_error&) {
      is_refused_ = true;
      // The rest of the program needs threads and memory too.
      workers_.resize(workers_.size() / 2);
    }
    return std::min(threads, int(workers_.size()) + 1);
  }

  void share(int threads, std::int64_t parts, const PartsWork& work) {
    if (std::ssize(shares_) != threads) shares_ = std::vector<PartsLeft>(threads);
    for (int thread = 0; thread < threads; ++thread) {
      shares_[thread].next.store(parts * thread / threads, std::memory_order_relaxed);
      shares_[thread].end = parts * (thread + 1) / threads;
    }
    work_ = &work;
    const std::span invited = std::span(workers_).first(threads - 1);
    invitation_.open(threads);
    for (const auto& worker : invited) worker->wake();
    do_parts(shares_, 0, work);
    invitation_.close();
    for (const auto& worker : invited) meter_.count_sleeps(worker->wait());
  }

  Invitation invitation_;
  std::vector<PartsLeft> shares_;
  const PartsWork* work_ = nullptr;
  // Workers read what is above while the caller writes what is below.
  alignas(128) std::vector<std::unique_ptr<Worker>> workers_;
  bool is_refused_ = false;
  ContentionMeter meter_;
  ThreadLimit limit_;
};

ThreadPool& own_pool() {
  static thread_local std::unique_ptr<ThreadPool> pool;
  // The child of a fork has none of the workers, and so cannot end them.
  [[maybe_unused]] static const int on_fork =
      pthread_atfork(nullptr, nullptr, [] { [[maybe_unused]] const ThreadPool* lost = pool.release(); });
  if (!pool) pool = std::make_unique<ThreadPool>();
  return *pool;
}

}  // namespace

void parallel_for(int threads, std::int64_t parts, const PartsWork& work) {
  if (threads > 1 && parts > 1 && !is_in_parallel())
    own_pool().run(threads, parts, work);
  else if (parts > 0)
    work(0, parts);
}

int default_threads(int sharers) {
  // A group with more threads than its quota is stopped for a part of each period, all threads at once.
  static const double quota = std::getenv("OMP_NUM_THREADS") == nullptr ? cores_in_groups() : HUGE_VAL;
  return int(
      std::min<double>(std::min(omp_get_max_threads(), omp_get_thread_limit()), std::ceil(quota / sharers)));
}

bool is_in_parallel() { return is_doing_parts || omp_in_parallel() != 0; }

}  // namespace gcac::cpu
