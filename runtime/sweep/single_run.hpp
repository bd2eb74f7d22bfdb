#pragma once

#include <exception>

#include "runtime/simulation/recorder.hpp"
#include "runtime/simulation/start.hpp"

namespace gcac::run {

// What a run did, for the summary and --stats.
struct Tally {
  EngineReport engine;
  std::string size;                // Of the first grid: "256x256".
  std::int64_t cells = 0;          // Of all grids.
  std::int64_t stepped_cells = 0;  // Of those that the step writes.
  std::int64_t steps = 0;
  std::int64_t last_generation = 0;
  std::int64_t planned_end = never;
  double run_seconds = 0;
};

// Where a run reports as it goes.
struct Listener {
  std::function<void(const std::vector<Row>&)> rows;
  std::function<void(std::int64_t more_steps)> progress;
};

// One run, from its options to its files. To construct it checks all that can be checked without an engine.
class SingleRun {
 public:
  // The program must outlive it.
  SingleRun(const Program& program, const Options& options);

  // 0 if the end is not known.
  std::int64_t planned_steps() const { return last_ == never ? 0 : last_ - start_.state.generation; }
  std::int64_t cells() const;

  std::int64_t last_generation() const { return last_; }
  const State& first_state() const { return start_.state; }

  // Call it once.
  Tally perform(const EngineFactory& make_engine, const Listener& listener);

  // The same in parts, for a caller that advances the simulation itself.
  void begin(const EngineFactory& make_engine, const Listener& listener);
  Simulation& simulation() { return *simulation_; }
  // Lets the recorders look, and says how many steps to take before the next call: 0 at the end.
  std::int64_t steps_due(std::int64_t most);
  // The rows of those steps.
  void report(const std::vector<Row>& rows);
  Tally end();
  // In place of end(), if a step does not end. Returns advice.
  std::string abandon();

 private:
  // A failure between steps ends the run, but only once it has saved what it can.
  void attempt(const std::function<void()>& work);

  const Program& program_;
  Start start_;
  std::int64_t every_;
  std::int64_t last_;
  std::string of_run_;
  Recorders recorders_;

  Listener listener_;
  std::unique_ptr<Simulation> simulation_;
  std::vector<std::int64_t> due_;  // By recorder.
  std::int64_t reported_ = 0;      // The generation that the listener knows of.
  std::int64_t last_row_ = -1;
  std::exception_ptr failure_;
};

}  // namespace gcac::run
