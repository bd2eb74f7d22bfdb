#pragma once

#include <cstdint>
#include <optional>

namespace gcac::run {

struct Interval {
  double low = 0;
  double high = 0;
};

struct PictureOptions {
  static constexpr std::int64_t most_side = 16384, most_zoom = 64, most_frames_per_second = 50;

  std::int64_t longest_side = 4096;
  std::int64_t zoom = 1;
  std::int64_t frames_per_second = 20;
  std::optional<std::int64_t> slice;
  std::optional<Interval> range;
};

}  // namespace gcac::run
