#include "runtime/render/raster.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/support/numbers.hpp"

namespace gcac::run {
namespace {

constexpr io::Color blank = 0xFFFFFF;

// White and black come first, so that the picture of a `bool` loads as the same field. Then come Okabe and
// Ito's colours, which the colour-blind can tell apart, and then others.
constexpr io::Color palette[prelude::palette_size] = {
    0xFFFFFF, 0x000000, 0x56B4E9, 0xE69F00, 0x009E73, 0xD55E00, 0x0072B2, 0xCC79A7,
    0xF0E442, 0x999999, 0x882255, 0x44AA99, 0x332288, 0x999933, 0xAA4499, 0x661100};

// With `blank`, few enough that a GIF holds them exactly.
constexpr int scale_steps = 255;

// Of a view's window, which takes four bytes each.
constexpr std::int64_t most_pixels_at_once = 1 << 24;

void sample_field(Simulation& simulation, FieldId id, Coloring coloring, const plane::Box& cells,
                  std::int64_t shrink, std::int64_t stride, std::span<double> samples) {
  const Field& field = simulation.program()[id];
  const Coordinates extents = simulation.state().extents(simulation.program()[field.grid]);
  prelude::Sampling sampling = {.elements = field.length(),
                                .top = cells.low[2] * extents[1] + cells.low[1],
                                .left = int(cells.low[0]),
                                .width = int(cells.length(0)),
                                .height = int(cells.length(1)),
                                .shrink = int(shrink),
                                .stride = int(stride),
                                .columns = int(divide_up(cells.length(0), shrink)),
                                .rows = int(divide_up(cells.length(1), shrink)),
                                .coloring = coloring};
  std::ranges::copy(palette, sampling.palette);
  simulation.engine().sample(id, field, extents[0], sampling,
                             samples.first(std::int64_t(sampling.columns) * sampling.rows));
}

// A band of whole samples at a time.
void sample_windows(Simulation& simulation, const View& view, const plane::Box& pixels, std::int64_t shrink,
                    std::int64_t stride, Raster& raster) {
  const std::int64_t side = shrink / stride, columns = divide_up(pixels.length(0), stride),
                     rows = divide_up(pixels.length(1), stride),
                     band = std::max<std::int64_t>(most_pixels_at_once / columns / side, 1) * side;
  for (std::int64_t row = 0; row < rows; row += band) {
    const std::int64_t height = std::min(band, rows - row);
    simulation.render(view,
                      ViewWindow{{pixels.low[0], pixels.low[1] + row * stride}, {columns, height}, stride});
    sample_field(simulation, view.color, Coloring::Direct, {{}, {columns, height, 1}}, side, 1,
                 std::span(raster.samples).subspan(row / side * raster.width));
  }
}

}  // namespace

Coordinates extents_of(const Program& program, const State& state, const Subject& subject) {
  return subject.view != nullptr ? state.extents(*subject.view)
                                 : state.extents(program[program[subject.field].grid]);
}

Coloring coloring_of(const Program& program, const Subject& subject) {
  if (subject.view != nullptr) return Coloring::Direct;
  const Field& field = program[subject.field];
  const bool few_states = !is_real(field.type.computed()) && field.type.lowest() == 0 &&
                          field.type.highest() < std::ssize(palette);
  return few_states && field.shape.empty() ? Coloring::Palette : Coloring::Scale;
}

io::Color state_color(std::int64_t state) { return palette[state]; }

io::Color scale_color(double fraction) {
  static const std::vector<io::Color> colors = [] {
    std::vector<io::Color> steps(scale_steps);
    for (int n = 0; n < scale_steps; ++n)
      steps[n] = evaluate({Op::Viridis, Type::Int}, Type::F32, bits_of(float(n) / (scale_steps - 1)), 0, 0);
    return steps;
  }();
  // Rounds to the nearest step, with no call.
  return std::isnan(fraction) ? blank
                              : colors[(int(std::clamp(fraction, 0.0, 1.0) * 2 * (scale_steps - 1)) + 1) / 2];
}

Raster sample_slice(Simulation& simulation, const Subject& subject, Coloring coloring, std::int64_t z,
                    const Viewport& viewport, std::int64_t stride) {
  const View* const view = subject.view;
  if (view != nullptr) simulation.prepare(*view);
  const std::int64_t shrink = viewport.shrink;
  const plane::Box cells =
      plane::Box::at({std::int64_t(viewport.corner[0]), std::int64_t(viewport.corner[1]), z},
                     {viewport.samples[0] * shrink, viewport.samples[1] * shrink, 1})
          .within({{}, extents_of(simulation.program(), simulation.state(), subject)});
  Raster raster = {divide_up(cells.length(0), shrink)};
  raster.samples.resize(raster.width * divide_up(cells.length(1), shrink));
  // A window of a split run would make each process fetch others' slabs.
  if (view != nullptr && view->has_window() && !simulation.engine().is_split()) {
    sample_windows(simulation, *view, cells, shrink, stride, raster);
    return raster;
  }
  if (view != nullptr) simulation.render(*view);
  sample_field(simulation, subject.field, coloring, cells, shrink, stride, raster.samples);
  return raster;
}

void widen(std::optional<Interval>& range, const Raster& raster) {
  Interval all = range.value_or(Interval{HUGE_VAL, -HUGE_VAL});
  for (const double sample : raster.samples)
    if (std::isfinite(sample)) all = {std::min(all.low, sample), std::max(all.high, sample)};
  if (all.low <= all.high) range = all;
}

io::Picture colored(const Raster& raster, Coloring coloring, Interval range, std::int64_t zoom,
                    PixelSize bounds) {
  const double span = range.high > range.low ? range.high - range.low : 1;
  const auto color_of = [&](double sample) {
    if (coloring == Coloring::Scale) return scale_color((sample - range.low) / span);
    return std::isnan(sample) ? blank : io::Color(sample);
  };
  io::Picture picture = {std::min(raster.width * zoom, bounds.width),
                         std::min(raster.height() * zoom, bounds.height)};
  if (coloring == Coloring::Palette) picture.palette = palette;
  picture.pixels.resize(picture.width * picture.height);
  for (std::int64_t y = 0; y < picture.height; ++y) {
    io::Color* const row = &picture.pixels[y * picture.width];
    const double* sample = &raster.samples[y / zoom * raster.width];
    if (zoom == 1)
      std::transform(sample, sample + picture.width, row, color_of);
    else
      for (std::int64_t x = 0; x < picture.width; x += zoom)
        std::fill_n(row + x, std::min(zoom, picture.width - x), color_of(*sample++));
  }
  return picture;
}

}  // namespace gcac::run
