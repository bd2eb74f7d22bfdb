#pragma once

#include <deque>
#include <future>
#include <mutex>
#include <set>

#include "runtime/engine/rescheduling.hpp"

namespace gcac::run {

using SharedVariant = std::shared_ptr<const Variant>;

// The variants that are worth a trial, by coordinate descent: each differs from the best so far in one knob,
// and in its kernels from all before it. They compile in other threads, which the destructor waits for.
class Candidates {
 public:
  Candidates(std::shared_ptr<const VariantSource> source, std::size_t index, const Plan& own, int threads);

  // Apart from the search. Its result is null if no such variant differs from the module's own plan.
  std::future<SharedVariant> load(const Tuning& tuning);

  // Gives work to the threads that are free. It must know the outcome of every candidate that was taken.
  void compile_around(const Tuning& best);
  // Null if none is ready. It throws what its compiler threw.
  SharedVariant take(bool waits);

  bool is_compiling() const { return !compiling_.empty(); }
  // Its destructor would not wait.
  bool is_at_rest() const;
  // No knob is left to turn from the best.
  bool is_exhausted() const { return turned_ > knobs().size(); }
  double longest_seconds() const;

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;
  std::size_t threads_;
  Tuning centre_;
  std::size_t next_knob_ = 0, turned_ = 0;
  std::deque<Tuning> waiting_;
  std::deque<std::future<SharedVariant>> compiling_;
};

inline bool is_ready(const std::future<SharedVariant>& variant, double seconds = 0) {
  return variant.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
}

}  // namespace gcac::run
