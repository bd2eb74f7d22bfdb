#pragma once

// Takes a steady step many times. HashLife's leaps pay where the pattern repeats itself, and passes over
// large squares where it does not. Both give the same cells, so the clock decides.

#include "runtime/plane/cache.hpp"

namespace gcac::plane {

class Leaper {
 public:
  Leaper(World& world, HashLife& hashlife, Cache& cache)
      : world_(world), hashlife_(hashlife), cache_(cache) {}

  // As Plane::leap.
  std::int64_t take(const Work& step, std::int64_t most);

  bool is_on_gpu = false;

 private:
  std::int64_t leap(const Work& step, int power);
  std::int64_t pass(const Work& step, int power);
  // Of the squares that a pass computes.
  int pass_level() const;
  double seconds_a_step_by_passes() const;

  World& world_;
  HashLife& hashlife_;
  Cache& cache_;
  int most_power_ = 3;
  double seconds_for_passes_ = 0;           // Until the next leap is tried.
  std::optional<double> seconds_a_square_;  // For a step, in the last pass.
};

}  // namespace gcac::plane
