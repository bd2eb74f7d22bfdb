#pragma once

#include <deque>

#include "runtime/render/raster.hpp"
#include "runtime/simulation/recorder.hpp"

namespace gcac::run {

// What a picture shows: a view, or else a field in the default colours.
struct Subject {
  const View* view = nullptr;
  FieldId field;
};

// `name` is a view's or a field's. An empty one is the first view, or else the first field.
Subject find_subject(const Program& program, const std::string& name);

// The most that a picture may measure, in pixels.
struct PixelSize {
  std::int64_t width = 0;
  std::int64_t height = 0;

  bool operator==(const PixelSize&) const = default;
};

// Makes the pictures of one subject. A grid of one dimension is drawn with its history, time running down,
// which is why a painter looks at the run.
class Painter : public Recorder {
 public:
  enum class History : std::uint8_t {
    Whole,   // Rows are thinned out as the picture fills.
    Latest,  // The picture has its full height from the start, and scrolls once that is full.
  };

  Painter(const Program& program, const State& state, Subject subject, const PictureOptions& options,
          PixelSize bounds, History history);

  bool draws_history() const { return draws_history_; }
  // The side of the square of cells that one pixel stands for.
  std::int64_t shrink() const { return shrink_; }
  void resize(PixelSize bounds);

  std::int64_t look(Simulation& simulation) override;
  void finish(Simulation& /*simulation*/) override {}
  io::Picture paint(Simulation& simulation);

 private:
  std::int64_t most_rows() const { return std::max<std::int64_t>(bounds_.height / zoom_, 1); }
  Raster sample(Simulation& simulation) const;
  Raster diagram() const;

  Subject subject_;
  PictureOptions options_;
  History history_;
  Coloring coloring_;
  Coordinates extents_;
  bool draws_history_;
  PixelSize bounds_;
  std::int64_t shrink_ = 1;
  std::int64_t zoom_ = 1;
  std::optional<Interval> seen_;  // Only grows, so that an animation does not flicker.
  std::deque<Raster> rows_;
  std::int64_t stride_ = 1;  // Generations from row to row.
};

}  // namespace gcac::run
