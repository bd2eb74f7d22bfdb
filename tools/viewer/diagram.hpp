#pragma once

#include <deque>

#include "tools/viewer/frames.hpp"

namespace gcac::viewer {

// The space-time diagram of a line: its latest rows, each as it was sampled then. A short line is kept whole,
// and of a long one the part that the page was showing.
class Diagram {
 public:
  static constexpr std::size_t most_rows = 1024;

  Diagram(run::Subject subject, run::Coloring coloring) : subject_(subject), coloring_(coloring) {}

  static bool suits(const Program& program, const run::Subject& subject) {
    return subject.view == nullptr && program[program[subject.field].grid].rank == 1;
  }
  bool is_of(const run::Subject& subject, run::Coloring coloring) const {
    return subject.field == subject_.field && coloring == coloring_;
  }

  // Adds a row, or renews the last if that is of the same generation.
  void record(Simulation& simulation);
  // A sample is `shrink` cells wide and one row high.
  Samples samples(Simulation& simulation, const FrameQuery& query);

 private:
  run::Subject subject_;
  run::Coloring coloring_;
  plane::Box cells_;
  std::int64_t shrink_ = 1, generation_ = -1;
  std::deque<Samples> rows_;
};

}  // namespace gcac::viewer
