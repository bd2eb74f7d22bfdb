#include "tools/viewer/frames.hpp"

#include <cfloat>

#include "runtime/engine/compiled_engine.hpp"
#include "runtime/plane/plane_engine.hpp"
#include "runtime/render/plane_sampler.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::viewer {
namespace {

// About a millisecond's worth on a GPU, and a few on a CPU.
double most_cells_a_frame(Simulation& simulation, const run::Subject& subject) {
  DeviceFields* const fields = device_fields(simulation.engine());
  const Field& field = simulation.program()[subject.field];
  if (fields == nullptr || fields->device().target() == Target::Cpu)
    return 0x1p21 / double(subject.view != nullptr ? 2 : field.length());
  return subject.view != nullptr ? 0x1p23 : 0x1p33 / double(field.length() * field.type.width);
}

// It widens at once, and narrows slowly, so that the colours do not flicker.
run::Interval range_for(const run::Raster& raster, const FrameQuery& query) {
  constexpr double inertia = 0.95;
  if (query.range && query.is_range_fixed) return *query.range;
  std::optional<run::Interval> seen;
  widen(seen, raster);
  if (!seen || !query.range) return seen.value_or(query.range.value_or(run::Interval()));
  return {std::min(seen->low, std::lerp(seen->low, query.range->low, inertia)),
          std::max(seen->high, std::lerp(seen->high, query.range->high, inertia))};
}

}  // namespace

FrameQuery::FrameQuery(const Query& query)
    : subject(query.text("subject")),
      cells{query.cell("from"), query.cell("to")},
      shrink(query.integer("shrink", 1, Query::farthest)),
      is_range_fixed(query.flag("fixed")),
      compresses(query.flag("compress")) {
  cells.high[2] = cells.low[2] + 1;
  const std::int64_t columns = divide_up(cells.length(0), shrink), rows = divide_up(cells.length(1), shrink);
  if (cells.empty() || std::max(columns, rows) > most_side || columns * rows > most_samples)
    throw call_error("a frame has from 1 to {} samples a side, and at most {}", most_side, most_samples);
  if (query.has("low")) range = {query.real("low", -DBL_MAX, DBL_MAX), query.real("high", -DBL_MAX, DBL_MAX)};
  if (query.has("after")) after = query.integer("after", 0, INT64_MAX);
}

run::Coloring coloring_for(const Program& program, const run::Subject& subject, const FrameQuery& query) {
  const run::Coloring own = coloring_of(program, subject);
  return own == run::Coloring::Palette && query.is_range_fixed ? run::Coloring::Scale : own;
}

Samples live_samples(Simulation& simulation, const run::Subject& subject, run::Coloring coloring,
                     plane::Box cells, std::int64_t shrink) {
  const Program& program = simulation.program();
  const bool follows = can_follow(program, simulation.state(), subject);
  const Coordinates extents = extents_of(program, simulation.state(), subject);
  // A view has one slice, whichever the page shows of the grid.
  if (subject.view != nullptr) std::tie(cells.low[2], cells.high[2]) = std::pair(0, 1);
  plane::Box all = {{}, extents};
  for (const int axis : {0, 1, 2})
    if (follows && program.grids[0].endless[axis])
      std::tie(all.low[axis], all.high[axis]) = std::pair(cells.low[axis], cells.high[axis]);
  cells = cells.within(all);
  if (cells.empty()) return {};
  std::int64_t stride = 1;
  if (!follows) {
    shrink = std::min(shrink, std::max(extents[0], extents[1]));
    const double count = double(divide_up(cells.length(0), shrink) * divide_up(cells.length(1), shrink));
    stride = divide_up(
        shrink,
        std::max<std::int64_t>(std::int64_t(std::sqrt(most_cells_a_frame(simulation, subject) / count)), 1));
    shrink = divide_up(shrink, stride) * stride;
  }
  // Samples lie on a fixed lattice, or a pan would make them shimmer.
  run::Viewport viewport = {.shrink = shrink};
  for (const int axis : {0, 1}) {
    const std::int64_t corner = cells.low[axis] - prelude::modulo(cells.low[axis], shrink);
    viewport.corner[axis] = corner;
    viewport.samples[axis] = divide_up(cells.high[axis] - corner, shrink);
  }
  Samples samples = {
      .left = std::int64_t(viewport.corner[0]), .top = std::int64_t(viewport.corner[1]), .shrink = shrink};
  if (!follows) {
    samples.raster = sample_slice(simulation, subject, coloring, cells.low[2], viewport, stride);
    return samples;
  }
  run::CellShader shader(program, simulation.state(), subject, coloring);
  run::PlaneSampler sampler(*plane::world_of(simulation.engine()), shader);
  samples.pattern = sampler.visible_box();
  samples.raster = sampler.sample(viewport, cells.low[2]);
  return samples;
}

Response frame_response(Json status, const Samples& samples, run::Coloring coloring,
                        const FrameQuery& query) {
  const run::Raster& raster = samples.raster;
  if (samples.pattern) status["pattern"] = {{"low", samples.pattern->low}, {"high", samples.pattern->high}};
  if (raster.samples.empty()) return {.type = "application/octet-stream", .body = text_of(status) + "\n"};
  const run::Interval range = coloring == run::Coloring::Scale ? range_for(raster, query) : run::Interval();
  status["picture"] = {{"left", samples.left}, {"top", samples.top}, {"shrink", samples.shrink}};
  if (coloring == run::Coloring::Scale) status["range"] = {range.low, range.high};
  Response response = {.type = "application/octet-stream", .body = text_of(status) + "\n"};
  append_quick_png(response.body, colored(raster, coloring, range, 1, {raster.width, raster.height()}),
                   query.compresses);
  return response;
}

}  // namespace gcac::viewer
