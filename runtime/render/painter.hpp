#pragma once

#include <deque>

#include "runtime/render/raster.hpp"
#include "runtime/simulation/recorder.hpp"

namespace gcac::run {

// `name` is a view's or a field's. An empty one is the first view, or else the first field.
Subject find_subject(const Program& program, const std::string& name);

// Makes the pictures of one subject. A grid of one dimension is drawn with its history, time running down,
// which is why a painter looks at the run.
class Painter : public Recorder {
 public:
  enum class Kind : std::uint8_t {
    // A history's rows are thinned out as the picture fills. An endless plane is cut to its pattern.
    Still,
    // All have one size. A history scrolls once that is full, and a camera follows an endless plane's
    // pattern.
    Frames,
  };

  Painter(const Program& program, const State& state, Subject subject, const PictureOptions& options,
          PixelSize bounds, Kind kind);

  bool draws_history() const { return draws_history_; }
  // Otherwise it draws the whole grid, or the window of an endless one.
  bool follows_pattern() const { return follows_pattern_; }
  // That of the last picture. Unless it follows the pattern, that is known from the start.
  const Viewport& viewport() const { return viewport_; }
  void resize(PixelSize bounds);
  // Shows this part from now on, unless it draws a history.
  void hold(const Viewport& viewport);
  // Shows all again.
  void fit();

  std::int64_t look(Simulation& simulation) override;
  void finish(Simulation& /*simulation*/) override {}
  io::Picture paint(Simulation& simulation);

 private:
  // One generation of a history, and on an endless line the cells that it covers.
  struct Line {
    Raster raster;
    plane::Box box;
    std::int64_t shrink = 1;
  };

  std::int64_t most_rows() const { return std::max<std::int64_t>(bounds_.height / grid_.zoom, 1); }
  std::int64_t slice() const { return options_.slice.value_or(extents_[2] / 2); }
  Raster sample_grid(Simulation& simulation) const;
  Line sample_endless(Simulation& simulation);
  Viewport viewport_for(plane::Box visible, PixelSize bounds, std::int64_t most_zoom);
  Raster diagram() const;
  Raster endless_diagram();

  Subject subject_;
  PictureOptions options_;
  Kind kind_;
  Coloring coloring_;
  Coordinates extents_;
  std::array<bool, 3> endless_;
  bool draws_history_, follows_pattern_;
  PixelSize bounds_;
  Viewport grid_, viewport_;  // Of the whole grid, and in use.
  bool is_held_ = false;
  Camera camera_;
  double background_ = 0;
  std::optional<Interval> seen_;  // Only grows, so that an animation does not flicker.
  std::deque<Line> rows_;
  std::int64_t stride_ = 1;  // Generations from row to row.
};

// Of the present state alone.
io::Picture still_picture(Simulation& simulation, Subject subject, const PictureOptions& options);

}  // namespace gcac::run
