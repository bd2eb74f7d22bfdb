#pragma once

// Finds the fastest schedule by timing a run's own steps, and keeps it for later runs. All give the same
// bits, so no step is taken twice.

#include <cmath>
#include <functional>

#include "runtime/autotuner/candidates.hpp"
#include "runtime/autotuner/duel.hpp"

namespace gcac::run {

class Autotuner {
 public:
  struct Outcome {
    Tuning challenger, holder;
    double challenger_seconds, holder_seconds;  // A step's.
    bool is_won;
  };

  struct Policy {
    int compilers = 0;   // With none, it only takes up what earlier runs found.
    bool waits = false;  // For them, and does not go on with its steps.
    // The run is for the search alone, which starts anew and has no budget.
    bool is_eager = false;
    std::function<void(const Outcome&)> on_outcome;
    double compile_seconds = 0;  // That the run's own kernels took.
  };

  // The engine must outlive it.
  Autotuner(Rescheduling& engine, Policy policy);

  // Before the slices of a call, which is to take up to so many steps, and observes after every so many.
  void expect(std::int64_t steps, bool may_end_early, std::int64_t every);
  // The steps that the next slice should have, where the stepper would take these.
  std::int64_t slice_steps(std::int64_t usual) const;
  // Puts the engine on the schedule of the next slice.
  void prepare_slice();
  // After a slice. It `is_cut` if a recorder or the end of the call made it shorter.
  void learn(std::int64_t steps, double seconds, bool is_cut);
  // After the slices of a call, so that no report names a challenger.
  void settle() { take_up(false); }

  bool is_finished() const { return record_.is_finished; }
  Tuning best() const { return best_ ? best_->tuning : engine_.variants()->start(); }

 private:
  // What the cache keeps.
  struct Record {
    std::string tuning;
    std::int64_t pass_steps = 1;
    double gain = 0;  // Seconds a step, over the module's own plan.
    bool is_finished = false;
  };

  void take_up(bool is_challenged);
  void begin(std::int64_t cadence);
  std::string key(std::int64_t cadence) const;
  std::optional<Record> recalled(std::int64_t cadence) const;
  void remember() const;
  std::int64_t pass_steps(const SharedVariant& variant) const;
  double spare_seconds() const;
  Candidates& search();
  void take_up_record();
  void find_challenger();
  void judge();

  Rescheduling& engine_;
  Policy policy_;

  Rescheduling::Situation situation_;
  // The steps from one interruption of the passes to the next, or 0 for many.
  std::optional<std::int64_t> cadence_;
  bool is_on_cadence_ = false;  // Whether the present call is.
  // Of calls with one cadence. Each change needs twice as long a streak, so that changes stay few.
  struct {
    std::int64_t cadence = -1;
    double seconds = 0, needed = 0.1;
  } streak_;
  Record record_;
  bool awaits_record_ = false;  // Its variant has not been loaded yet.
  std::future<SharedVariant> loading_;
  SharedVariant best_, challenger_;
  std::optional<Duel> duel_;
  // The last is in use. Others stay while they compile, so that the run need not wait for them.
  std::vector<std::unique_ptr<Candidates>> searches_;
  std::int64_t skipping_launches_ = 0;
  int cut_slices_ = 0;  // In a row.

  double step_seconds_ = HUGE_VAL;  // Of the best.
  double steps_taken_ = 0, steps_left_ = 0;
  bool may_end_early_ = true;
  double elapsed_ = 0, spent_ = 0;  // In steps, and on tuning.
};

}  // namespace gcac::run
