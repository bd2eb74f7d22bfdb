#pragma once

// The pictures of the page. Samples are taken between two steps, and get their colours in the server's
// thread.

#include "runtime/render/raster.hpp"
#include "tools/viewer/json.hpp"
#include "tools/viewer/query.hpp"

namespace gcac::viewer {

struct FrameQuery {
  static constexpr std::int64_t most_side = 4096, most_samples = 1 << 22;

  explicit FrameQuery(const Query& query);

  std::string subject;
  plane::Box cells;  // Of one slice. For a line, the rows are the latest of its history.
  std::int64_t shrink = 1;
  // Of the colour scale. Unless it is fixed, it is the last frame's, and follows the data.
  std::optional<run::Interval> range;
  bool is_range_fixed = false;
  bool compresses = false;
  std::optional<std::int64_t> after;  // The revision that the page has. The frame waits for another.
};

struct Samples {
  run::Raster raster;  // Empty if no cell is in sight.
  std::int64_t left = 0, top = 0, shrink = 1;
  std::optional<plane::Box> pattern;  // On an endless plane, around the cells that differ from it.
};

run::Coloring coloring_for(const Program& program, const run::Subject& subject, const FrameQuery& query);

// Covers what the subject has of the cells. To keep a frame quick, a sample may be of only some of its cells,
// and may stand for a few more than `shrink` a side.
Samples live_samples(Simulation& simulation, const run::Subject& subject, run::Coloring coloring,
                     plane::Box cells, std::int64_t shrink);

// A line of JSON, which is the status with the picture's place, and then a PNG.
Response frame_response(Json status, const Samples& samples, run::Coloring coloring, const FrameQuery& query);

}  // namespace gcac::viewer
