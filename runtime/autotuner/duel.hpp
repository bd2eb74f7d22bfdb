#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace gcac::run {

// A challenger and the best so far take turns at a run's steps, so that a cost that drifts treats both alike.
class Duel {
 public:
  // Long beside the jitter of a launch, and short beside a run that can gain.
  static constexpr double turn_seconds = 0.015;

  // The first turn goes in short slices, since the challenger may be very slow.
  double slice_seconds() const { return times_.empty() ? turn_seconds / 8 : turn_seconds; }
  bool is_challengers_turn() const { return times_.size() % 2 == 0; }

  void add(std::int64_t steps, double seconds) {
    steps_ += steps;
    seconds_ += seconds;
    if (seconds_ < turn_seconds / 2) return;
    times_.push_back(seconds_ / double(steps_));
    steps_ = 0, seconds_ = 0;
    if (!is_challengers_turn()) return;
    const double ratio = times_[times_.size() - 2] / times_.back();
    // The first turn also loads the kernels, so only a rout counts.
    if (times_.size() == 2)
      losses_ = ratio > rout ? losses_to_end : 0;
    else
      ++(ratio < 1 - least_gain ? wins_ : losses_);
  }

  bool is_won() const { return wins_ == wins_to_end; }
  bool is_over() const { return is_won() || losses_ == losses_to_end; }
  // The median seconds a step, once it is over.
  double of_challenger() const { return median(0); }
  double of_holder() const { return median(1); }

 private:
  static constexpr double rout = 1.3, least_gain = 0.015;
  static constexpr int wins_to_end = 3, losses_to_end = 2;

  double median(std::size_t side) const {
    std::vector<double> own;
    for (std::size_t n = side; n < times_.size(); n += 2) own.push_back(times_[n]);
    std::ranges::sort(own);
    return own[(own.size() - 1) / 2];
  }

  std::vector<double> times_;
  std::int64_t steps_ = 0;
  double seconds_ = 0;
  int wins_ = 0, losses_ = 0;
};

}  // namespace gcac::run
