#pragma once

// Which cells a picture shows, and how large.

#include "runtime/plane/box.hpp"

namespace gcac::run {

// The most that a picture may measure, in pixels.
struct PixelSize {
  std::int64_t width = 0;
  std::int64_t height = 0;

  std::int64_t along(int axis) const { return axis == 0 ? width : height; }
  bool operator==(const PixelSize&) const = default;
};

// A picture's margin may lie beyond the plane's coordinates.
using WideCoordinate = __int128;

// A sample stands for a square of `shrink` cells a side, and is drawn as one of `zoom` pixels.
struct Viewport {
  std::array<WideCoordinate, 2> corner = {};
  std::array<std::int64_t, 2> samples = {1, 1};
  std::int64_t shrink = 1, zoom = 1;

  // The sample that has this coordinate. It is -1 or `samples` for any outside.
  std::int64_t sample_at(int axis, WideCoordinate cell) const;
  // Just the box, as large as the bounds and `most_zoom` allow.
  static Viewport around(const plane::Box& box, PixelSize bounds, std::int64_t most_zoom);
};

// Keeps a pattern in a frame of fixed size. So that nothing jitters, it moves only when the pattern nears the
// edge, zooms out where it would have to move back, and does not zoom in again.
class Camera {
 public:
  explicit Camera(std::int64_t most_zoom) : most_zoom_(most_zoom) {}

  Viewport follow(const plane::Box& live, PixelSize frame);
  // The next picture is framed afresh.
  void reset() { frame_ = {}; }

 private:
  // Returns whether the box is now clear of the margins.
  bool pan_to(const plane::Box& live);
  void centre_on(const plane::Box& live);

  std::int64_t most_zoom_;
  PixelSize frame_;
  Viewport viewport_;
  std::array<int, 2> direction_ = {};  // Of its moves at this scale.
};

// These keep the centre, and fill the frame.
Viewport zoomed_in(const Viewport& viewport, PixelSize frame);
Viewport zoomed_out(const Viewport& viewport, PixelSize frame);
Viewport filling(const Viewport& viewport, PixelSize frame);
// By a quarter of its size, for a direction of 1 or -1.
Viewport panned(Viewport viewport, int axis, int direction);
// Moved and cut to lie in a bounded grid.
Viewport confined(Viewport viewport, const Coordinates& extents);

}  // namespace gcac::run
