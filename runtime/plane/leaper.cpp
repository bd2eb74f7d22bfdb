#include "runtime/plane/leaper.hpp"

#include "runtime/support/caller.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::plane {
namespace {

// A shorter leap says little, and loses little.
constexpr double least_seconds_to_judge = 0.01;
// Passes get this many times as long as a leap that lost to them took.
constexpr double backoff = 8;
// By the number of endless axes. Their halo is an eighth of their side.
constexpr int pass_levels[] = {0, 6, 5, 3}, pass_levels_on_gpu[] = {0, 10, 7, 4};

int power_within(std::int64_t steps) { return int(std::bit_width(std::uint64_t(steps))) - 1; }

}  // namespace

int Leaper::pass_level() const {
  return (is_on_gpu ? pass_levels_on_gpu : pass_levels)[world_.tree.axes().size()];
}

double Leaper::seconds_a_step_by_passes() const {
  const double cells =
      double(world_.tree.box_of(pass_level(), {}).cells()) * std::pow(1.25, world_.tree.axes().size());
  return world_.live_squares(pass_level()) *
         seconds_a_square_.value_or(cells * hashlife_.atlas().seconds_a_cell());
}

std::int64_t Leaper::take(const Work& step, std::int64_t most) {
  const Stopwatch watch;
  const int pass_power =
      power_within(world_.tree.side(pass_level()) / 8 / std::max<std::int64_t>(step.reach, 1));
  if (seconds_for_passes_ > 0 && pass_power >= 0 && power_within(most) >= pass_power) {
    const std::int64_t steps = pass(step, pass_power);
    seconds_a_square_ = watch.seconds() / double(steps) / std::max(1.0, world_.live_squares(pass_level()));
    seconds_for_passes_ -= watch.seconds();
    return steps;
  }
  // No square may be wider than a coordinate.
  const int power = std::min({power_within(most), most_power_, 56 - power_within(step.reach)});
  const std::int64_t steps = leap(step, power);
  if (const double seconds = watch.seconds();
      seconds > least_seconds_to_judge && seconds > double(steps) * seconds_a_step_by_passes())
    seconds_for_passes_ = backoff * seconds;
  return steps;
}

std::int64_t Leaper::pass(const Work& step, int power) {
  const Work work = step.repeated(std::int64_t(1) << power);
  hashlife_.apply(work, cache_.memo_for(work), pass_level() + 1);
  return work.repeats;
}

std::int64_t Leaper::leap(const Work& step, int power) {
  const std::function<bool()> may_go_on = [&] {
    return power == 0 || (!caller().interrupted() && !cache_.is_full());
  };
  for (;; power = most_power_ = std::max(power - 2, 0)) {
    try {
      hashlife_.leap(step, power, *cache_.memo_for({step.calls, std::int64_t(1) << power}), may_go_on);
      break;
    } catch (const HashLife::Abandoned&) {
      cache_.collect();
      if (caller().interrupted()) return 0;
    } catch (...) {
      cache_.collect();
      throw;
    }
  }
  if (power == most_power_ && cache_.bytes() < cache_.most_bytes() / 2) ++most_power_;
  return std::int64_t(1) << power;
}

}  // namespace gcac::plane
