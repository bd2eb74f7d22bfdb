#pragma once

#include <cmath>
#include <vector>

namespace gcac::plane {

// A sum of reals that is rounded only once, and so is the same in any order (Shewchuk, 1997).
class ExactSum {
 public:
  void add(double term) {
    std::size_t kept = 0;
    for (double part : parts_) {
      if (!std::isfinite(term)) break;
      if (std::abs(term) < std::abs(part)) std::swap(term, part);
      const double high = term + part, low = part - (high - term);
      if (low != 0 && std::isfinite(high)) parts_[kept++] = low;
      term = high;
    }
    parts_.resize(kept);
    if (std::isfinite(term))
      parts_.push_back(term);
    else
      beyond_ += term;
  }

  double total() const {
    if (beyond_ != 0) return beyond_;
    double high = 0, low = 0;
    std::size_t left = parts_.size();
    while (left > 0 && low == 0) {
      const double part = parts_[--left], sum = high + part;
      low = part - (sum - high);
      high = sum;
    }
    // What looked like a tie is none if a smaller part leans the same way.
    if (left > 0 && (low < 0) == (parts_[left - 1] < 0) && (high + 2 * low) - high == 2 * low)
      high += 2 * low;
    return high;
  }

 private:
  std::vector<double> parts_;  // They do not overlap, and the smallest is first.
  double beyond_ = 0;          // Infinities and NaN.
};

}  // namespace gcac::plane
