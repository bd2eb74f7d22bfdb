#include "runtime/support/pacer.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/support/numbers.hpp"

namespace gcac {

void Pacer::run(const Work& work, const Launch& launch) {
  constexpr double aim_seconds = 0.1, most_growth = 4, most_trusted = 256;
  const double whole = double(work.last - work.first) * work.size;
  if (whole <= least_size_ || (whole <= most_size_ && trusted_launches_-- > 0))
    return launch(work.first, work.last);
  double before = finish_();
  for (std::int64_t first = work.first; first < work.last;) {
    // Equal pieces, since a short last one would be timed as slow.
    const std::int64_t left = work.last - first,
                       pieces = std::int64_t(std::ceil(double(left) * work.size / most_size_));
    const std::int64_t length = std::min(left, divide_up(left, pieces * work.grain) * work.grain);
    launch(first, first + length);
    const double now = finish_(), fitting = aim_seconds / std::max(now - before, 1e-9),
                 size = double(length) * work.size;
    most_size_ = std::max(least_size_, std::min(size * fitting, std::max(size * most_growth, most_size_)));
    trusted_launches_ = std::int64_t(std::min(fitting, most_trusted));
    first += length;
    before = now;
  }
}

}  // namespace gcac
