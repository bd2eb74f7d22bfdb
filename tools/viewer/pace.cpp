#include "tools/viewer/pace.hpp"

#include <algorithm>
#include <cmath>

namespace gcac::viewer {
namespace {

constexpr double rate_seconds = 0.5;

}  // namespace

// Rounded down, so that a late frame now and then leaves the rate met.
Pace::Pace(std::int64_t frames_per_second) : period_(std::floor(990.0 / double(frames_per_second)) / 1000) {}

void Pace::set_paused(bool is_paused, double now) {
  if (is_paused_ && !is_paused) {
    next_batch_ = counted_since_ = now;
    counted_steps_ = 0;
  }
  is_paused_ = is_paused;
  owed_ = 0;
}

void Pace::set_speed(double speed) {
  speed_ = speed;
  credit_ = 0;
  owed_ = 0;
}

void Pace::step_once() {
  owed_ = is_paused_ ? owed_ + 1 : 1;
  is_paused_ = true;
}

std::int64_t Pace::steps_due(double now) {
  if (is_paused_ || owed_ > 0) return owed_;
  if (speed_ == unlimited) return std::int64_t(fastest);
  if (now < next_batch_) return 0;
  next_batch_ = std::max(next_batch_ + period_, now);
  next_frame_ = std::max(next_frame_, now + period_);
  credit_ += speed_;
  owed_ = std::int64_t(credit_);
  credit_ -= double(owed_);
  return owed_;
}

bool Pace::took(std::int64_t steps, double now) {
  counted_steps_ += double(steps);
  if (now - counted_since_ >= rate_seconds) {
    rate_ = counted_steps_ / (now - counted_since_);
    counted_since_ = now;
    counted_steps_ = 0;
  }
  const bool ends_batch = owed_ > 0 && steps >= owed_;
  owed_ = std::max<std::int64_t>(owed_ - steps, 0);
  if (now < next_frame_) return ends_batch;
  next_frame_ = std::max(next_frame_ + period_, now);
  return true;
}

double Pace::idle_seconds(double now) const {
  if (!is_ahead(now)) return 0;
  return is_paused_ ? period_ : next_batch_ - now;
}

}  // namespace gcac::viewer
