#pragma once

#include <algorithm>
#include <cstdint>

namespace gcac::viewer {

// When steps and frames are due. At a set speed the steps of a frame are one batch, which is finished however
// long it takes, so that frames and rows fall on its multiples. Times are in seconds.
class Pace {
 public:
  // Steps a frame.
  static constexpr double unlimited = 0, slowest = 1.0 / 64, fastest = 1 << 30;

  explicit Pace(std::int64_t frames_per_second);

  bool is_paused() const { return is_paused_; }
  double speed() const { return speed_; }
  // Over the last half second or so.
  double steps_a_second() const { return is_paused_ ? 0 : rate_; }

  void set_paused(bool is_paused, double now);
  void set_speed(double speed);
  // Pauses, and then takes one.
  void step_once();

  std::int64_t steps_due(double now);
  // Returns whether a frame is due.
  bool took(std::int64_t steps, double now);
  // A slow picture leaves the steps at least as much time as it took.
  void drew_frame(double seconds, double now) { next_frame_ = std::max(next_frame_, now + seconds); }
  // Whether the last batch was finished with time to spare.
  bool is_ahead(double now) const {
    return owed_ == 0 && (is_paused_ || (speed_ != unlimited && now < next_batch_));
  }
  // How long there is nothing to do; a frame's time at most.
  double idle_seconds(double now) const;

 private:
  double period_;
  bool is_paused_ = true;
  double speed_ = 1, credit_ = 0;
  std::int64_t owed_ = 0;
  double next_batch_ = 0, next_frame_ = 0;
  double rate_ = 0, counted_since_ = 0, counted_steps_ = 0;
};

}  // namespace gcac::viewer
