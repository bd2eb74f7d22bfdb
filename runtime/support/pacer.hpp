#pragma once

#include <cstdint>
#include <functional>

namespace gcac {

// Cuts one kernel's work into launches of about a tenth of a second, going by how long its earlier ones took.
// A GPU that drives a display ends a kernel after two seconds or more.
class Pacer {
 public:
  struct Work {
    std::int64_t first = 0, last = 0;  // Positions.
    std::int64_t grain = 1;            // A cut lies a multiple of this after `first`.
    double size = 1;                   // Of a position, in any unit that stays the same.
  };
  using Launch = std::function<void(std::int64_t first, std::int64_t last)>;

  // A launch of less than `least_size` would leave the device idle, and be no quicker. `finish` waits for the
  // device, and returns a clock's seconds.
  Pacer(double least_size, std::function<double()> finish)
      : least_size_(least_size), most_size_(least_size), finish_(std::move(finish)) {}

  void run(const Work& work, const Launch& launch);

 private:
  double least_size_, most_size_;
  std::function<double()> finish_;
  std::int64_t trusted_launches_ = 0;  // That may follow untimed.
};

}  // namespace gcac
