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
  static constexpr std::int64_t default_side = 4096;
  // The defaults where a frame is fitted to a pattern or a terminal.
  static constexpr std::int64_t fitted_side = 512, fitted_zoom = 8;

  std::optional<std::int64_t> longest_side;
  std::optional<std::int64_t> zoom;
  std::int64_t frames_per_second = 20;
  std::optional<std::int64_t> slice;
  std::optional<Interval> range;
};

}  // namespace gcac::run
