#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace gcac::run {

// How many steps to ask for at once: enough that waiting for the engine costs nothing, and few enough that
// the progress bar moves and Ctrl-C is felt.
class Slicer {
 public:
  static constexpr double slice_seconds = 0.1;

  // A slice is whole passes, however long one takes: the steps left over would each cost a pass of their own.
  explicit Slicer(std::int64_t pass_steps, double seconds = slice_seconds)
      : pass_steps_(pass_steps), steps_(pass_steps), seconds_(seconds) {}

  std::int64_t steps() const { return steps_; }

  void learn(std::int64_t steps_run, double seconds) {
    const double fitting = double(steps_run) * seconds_ / std::max(seconds, 1e-9);
    // A slice that a recorder cut short says little about a longer one.
    const double most = std::max(double(steps_run) * most_growth, double(steps_));
    expect(std::min(fitting, most));
  }

  // For an engine that takes twice the steps in far less than twice the time, and heeds Ctrl-C by itself.
  void outgrow(std::int64_t steps_run) {
    steps_ = std::max(steps_, std::int64_t(std::bit_floor(std::uint64_t(2 * steps_run))));
  }

  // That about so many steps fit in a slice.
  void expect(double steps) {
    steps_ = std::int64_t(std::clamp(steps, 1.0, most_steps));
    steps_ = std::max(pass_steps_, steps_ - steps_ % pass_steps_);
  }

 private:
  static constexpr double most_growth = 64;
  static constexpr double most_steps = 1 << 20;

  std::int64_t pass_steps_;
  std::int64_t steps_;
  double seconds_;
};

}  // namespace gcac::run
