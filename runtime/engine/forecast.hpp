#pragma once

// Whether runs are faster in a batch, with a block each, or one after another, with launches that spread over
// the GPU. These are pure functions, and rough: the figures are an H100's.

#include <span>

#include "runtime/core/machine.hpp"
#include "runtime/engine/module.hpp"

namespace gcac {

// The seconds that some steps of one run take.
struct Forecast {
  double alone = 0;     // In a block that has its multiprocessor to itself.
  double crowded = 0;   // Of a multiprocessor's time, among other blocks.
  double launched = 0;  // Outside a batch.

  Forecast times(double steps) const { return {alone * steps, crowded * steps, launched * steps}; }
};

struct Blocks {
  int threads = 0;
  double shared_bytes = 0;  // A run whose fields need no more shared memory than this keeps them there.
};
double shared_bytes_needed(const Program& program, const Plan& plan, const State& state);

// A run's step, with its share of a row each `every`. The plan must have a batch.
class StepModel {
 public:
  StepModel(const Module& module, const Plan& plan, const State& state, std::int64_t every, int shared_bytes);

  Forecast forecast() const;
  // The best for so many runs like this one.
  Blocks blocks_for(std::int64_t runs, int multiprocessors) const;

 private:
  // How often a step calls a rule; of a chain's rules, only the last counts.
  struct Call {
    const RulePlan* rule;
    const Chain* chain;
    double share;
  };

  // Of each warp. A turn begins by waiting for its loads.
  struct Turns {
    double count, instructions;
  };

  double block_seconds(int warps, double blocks) const;
  double shared_bytes(int warps, double blocks) const;
  Turns turns_of(const Call& call, int warps) const;
  double launched_seconds(const Call& call) const;

  const Module& module_;
  const Plan& plan_;
  const State& state_;
  int shared_bytes_;
  double shared_bytes_needed_;
  std::vector<Call> calls_;
  double steps_unbroken_;  // By a fold or a read.
  double reads_ = 0;       // Of single cells.
};

struct Sharing {
  double longest_alone = -1;  // The runs that take no longer than this go in the batch.
  double seconds = 0;         // For all the runs.
  double seconds_saved = 0;
};
Sharing share_out(std::span<const Forecast> runs, int multiprocessors);

}  // namespace gcac
