#pragma once

#include <exception>
#include <list>
#include <map>

#include "runtime/engine/batch_kernel.hpp"
#include "runtime/sweep/single_run.hpp"

namespace gcac::run {

// Runs that go on together, a slice of steps at a time, so that a batch kernel can take them in one launch.
// One that fails drops out, and the others still reach their ends.
class RunBatch {
 public:
  RunBatch(BatchKernel& kernel, std::int64_t every, Supervisor& supervisor)
      : kernel_(kernel), every_(every), supervisor_(supervisor) {}

  // Begins a run, unless one has failed. `on_end` is called in perform().
  void add(const std::function<std::unique_ptr<SingleRun>()>& make_run, const EngineFactory& make_engine,
           const Listener& listener, std::function<void(const RunSummary&)> on_end);
  // Takes every run to its end, and then throws the failure of the first run that had one.
  void perform();

  double run_seconds() const { return run_seconds_; }
  std::int64_t most_at_once() const { return most_at_once_; }

 private:
  struct Entry {
    std::size_t number;
    std::unique_ptr<SingleRun> run;
    BatchKernel::Member member;
    std::function<void(const RunSummary&)> on_end;
  };

  void attempt(std::size_t run, const std::function<void()>& work);
  double steps_of_first_slice() const;
  std::vector<BatchKernel::Member*> members_due(std::int64_t most_steps);
  double advance(std::span<BatchKernel::Member* const> members);

  BatchKernel& kernel_;
  std::int64_t every_;
  Supervisor& supervisor_;
  std::list<Entry> entries_;
  std::map<std::size_t, std::exception_ptr> failures_;
  double run_seconds_ = 0;
  std::int64_t most_at_once_ = 0;
};

}  // namespace gcac::run
