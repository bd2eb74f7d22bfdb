#pragma once

#include "runtime/recording/recording.hpp"
#include "runtime/recording/run_options.hpp"
#include "runtime/simulation/start.hpp"

namespace gcac::run {

// What a run did, for the summary and --stats.
struct RunSummary {
  EngineReport engine;
  std::string size;                // Of the first grid: "256x256".
  std::int64_t cells = 0;          // Of all grids.
  std::int64_t stepped_cells = 0;  // Of those that the step writes.
  std::int64_t steps = 0;
  std::int64_t last_generation = 0;
  std::int64_t planned_end = never;
  double run_seconds = 0;
};

// One run, from its options to its files. To construct it checks all that can be checked without an engine.
class SingleRun {
 public:
  // The program and the supervisor must outlive it.
  SingleRun(const Program& program, const RunOptions& options, Supervisor& supervisor);

  // 0 if the end is not known.
  std::int64_t planned_steps() const { return last_ == never ? 0 : last_ - start_.state.generation; }
  std::int64_t cells() const;
  std::int64_t last_generation() const { return last_; }
  const State& first_state() const { return start_.state; }
  // Between the generations that are observed.
  std::int64_t row_interval() const { return every_; }
  std::vector<Column> columns() const;

  // Call it once.
  RunSummary perform(const EngineFactory& make_engine, const Listener& listener);

  // The same in parts, for a caller that advances the simulation itself.
  void begin(const EngineFactory& make_engine, const Listener& listener);
  Simulation& simulation() { return *simulation_; }
  Recording& recording() { return *recording_; }
  RunSummary end();

 private:
  const Program& program_;
  Supervisor& supervisor_;
  Start start_;
  std::int64_t every_;
  std::int64_t last_;
  std::string of_run_;
  std::shared_ptr<PeriodFinder> finder_;  // With --until-periodic.
  Recorders recorders_;
  Listener listener_;
  std::unique_ptr<Simulation> simulation_;
  std::unique_ptr<Recording> recording_;
};

}  // namespace gcac::run
