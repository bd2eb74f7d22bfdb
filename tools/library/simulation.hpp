#pragma once

#include <atomic>
#include <mutex>

#include "runtime/arrays/field_arrays.hpp"
#include "runtime/recording/recording.hpp"
#include "runtime/simulation/start.hpp"
#include "tools/library/call.hpp"
#include "tools/library/program.hpp"

namespace gcac::api {

// What is started and ended within a call, since it may hold a GPU's memory and code.
struct Started {
  Started(Program checked, run::Runnable compiled, run::Setup given, const run::Start& start);

  Program program;
  run::Runnable runnable;
  run::Setup setup;  // Without the inputs that were arrays in memory.
  gcac::Simulation simulation;
  run::FieldArrays arrays;
  run::Stepper stepper;
  std::optional<run::Loan> loan;
};

struct Simulation::Impl {
  using Work = std::function<void(gcac::Simulation&)>;

  Impl(const Program& program, const Setup& setup);
  Impl(std::unique_ptr<Started> running, Context given);
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl();

  // For what leaves the grids alone, and so may be asked at any time.
  template <class Look>
  auto look(const Look& at) {
    std::optional<decltype(at(started->simulation))> result;
    Call(context).perform(false, [&] {
      const std::unique_lock turn = wait_for_turn();
      result.emplace(at(started->simulation));
    });
    return std::move(result).value();
  }

  void perform(const Work& work, bool ends_loan = false);
  // The same for a viewer, which has its own context, and may replace `started`. While others wait for the
  // simulation, or a field is lent, it does nothing and returns false.
  bool perform_when_free(const Context& viewer, const std::function<void()>& work);

  const Program::Impl& program() const { return started->program.impl(); }
  FieldId field_as_array(const std::string& name) const;
  std::int64_t generation_after(std::int64_t steps) const;
  void take_steps(run::Recording& recording, std::int64_t every, std::int64_t last,
                  bool may_batch = true) const;
  // It waits for no turn, so that an ended loan can be dropped while another thread steps.
  bool is_lending(std::int64_t loan) const { return open_loan == loan; }

  Context context;
  std::unique_ptr<Started> started;
  std::optional<int> gpu;
  std::vector<std::string> sources;  // The files that it began from, which no output may replace.
  std::int64_t calls = 0;            // Of perform(), any of which may have changed the run.
  std::int64_t loans = 0;            // So far.
  std::atomic<std::int64_t> open_loan = 0;

 private:
  std::unique_lock<std::recursive_timed_mutex> wait_for_turn();

  std::recursive_timed_mutex mutex_;
  std::atomic<int> waiting_ = 0;
  bool is_busy_ = false;
};

// Ends it in a call. Work that was left with the engine may still be done then.
void discard(std::unique_ptr<Started> started);

}  // namespace gcac::api
