#pragma once

#include <limits>

#include "runtime/core/simulation.hpp"

namespace gcac::run {

constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

// The first multiple of `interval` after `generation`; `never` for an interval of 0.
inline std::int64_t next_multiple(std::int64_t generation, std::int64_t interval) {
  return interval > 0 ? (generation / interval + 1) * interval : never;
}

// Something that looks at a run as it goes: an output file, a checkpoint, the live picture.
class Recorder {
 public:
  virtual ~Recorder() = default;

  // Called on the first state, and then at each generation that the call before it returned.
  virtual std::int64_t look(Simulation& simulation) = 0;
  // Called on the last state, which look() may have seen too.
  virtual void finish(Simulation& simulation) = 0;
  // Called before each slice of steps.
  virtual void prepare(Simulation& /*simulation*/) {}
  // Called in place of finish() if a step does not end or fails half done, so the grids are of no use.
  // Returns advice, if any.
  virtual std::string abandon() { return ""; }
  virtual bool may_end_run() const { return false; }
  virtual bool ends_run() const { return false; }
};

using Recorders = std::vector<std::shared_ptr<Recorder>>;

// Calls `record` on each state whose generation is a multiple of `interval` (none for 0), and on the last
// state, once; then calls `close`, as it does if the run is abandoned.
std::unique_ptr<Recorder> periodic(
    std::int64_t interval, std::function<void(Simulation&)> record, std::function<void()> close = [] {});

}  // namespace gcac::run
