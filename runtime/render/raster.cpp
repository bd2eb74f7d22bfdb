#include "runtime/render/raster.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/simulation/fields.hpp"

namespace gcac::run {
namespace {

constexpr io::Color blank = 0xFFFFFF;

// White and black come first, so that the picture of a `bool` loads as the same field. Then come Okabe and
// Ito's colours, which the colour-blind can tell apart, and then others.
constexpr io::Color palette[] = {0xFFFFFF, 0x000000, 0x56B4E9, 0xE69F00, 0x009E73, 0xD55E00,
                                 0x0072B2, 0xCC79A7, 0xF0E442, 0x999999, 0x882255, 0x44AA99,
                                 0x332288, 0x999933, 0xAA4499, 0x661100};

// With `blank`, few enough that a GIF holds them exactly.
constexpr int scale_steps = 255;

io::Color scale_color(double fraction) {
  static const std::vector<io::Color> colors = [] {
    std::vector<io::Color> steps(scale_steps);
    for (int n = 0; n < scale_steps; ++n)
      steps[n] = evaluate({Op::Viridis, Type::Int}, Type::F32, bits_of(float(n) / (scale_steps - 1)), 0, 0);
    return steps;
  }();
  return std::isnan(fraction) ? blank
                              : colors[std::lround(std::clamp(fraction, 0.0, 1.0) * (scale_steps - 1))];
}

// Takes the cells of a plane in order, and keeps only one row of sums.
class Averager {
 public:
  Averager(const Field& field, Coloring coloring, std::int64_t width, std::int64_t height,
           std::int64_t shrink)
      : length_(field.length()), coloring_(coloring), width_(width), height_(height), shrink_(shrink) {
    raster_.width = (width + shrink - 1) / shrink;
    sums_.resize(raster_.width);
  }

  template <class Number>
  void add(std::span<const std::byte> cells) {
    const std::int64_t count = std::ssize(cells) / (length_ * sizeof(Number));
    for (std::int64_t done = 0; done < count;) {
      const std::int64_t span = std::min({count - done, shrink_ - x_ % shrink_, width_ - x_});
      add_to<Number>(sums_[x_ / shrink_], &cells[done * length_ * sizeof(Number)], span);
      done += span;
      x_ += span;
      if (x_ < width_) continue;
      x_ = 0;
      ++y_;
      if (y_ % shrink_ == 0 || y_ == height_) finish_row();
    }
  }

  Raster take() { return std::move(raster_); }

 private:
  struct Sum {
    std::int64_t cells = 0;
    double quantity = 0;
    std::array<std::int64_t, 3> channels = {};
  };

  template <class Number>
  void add_to(Sum& total, const std::byte* cells, std::int64_t count) const {
    Sum sum = total;
    sum.cells += count;
    if (coloring_ == Coloring::Scale) {
      for (std::int64_t n = 0; n < count * length_; ++n) sum.quantity += double(io::load<Number>(cells, n));
    } else {
      for (std::int64_t n = 0; n < count; ++n) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): states and colours are never negative
        const auto cell = io::Color(io::load<Number>(cells, n));
        const io::Color color = coloring_ == Coloring::Palette ? palette[cell] : cell;
        sum.channels[0] += io::channel(color, 0);
        sum.channels[1] += io::channel(color, 1);
        sum.channels[2] += io::channel(color, 2);
      }
    }
    total = sum;
  }

  void finish_row() {
    for (Sum& sum : sums_) {
      io::Color color = 0;
      for (const std::int64_t channel : sum.channels)
        color = color << 8 | (channel + sum.cells / 2) / sum.cells;
      raster_.samples.push_back(coloring_ == Coloring::Scale ? sum.quantity / double(sum.cells) : color);
      sum = {};
    }
  }

  std::int64_t length_;
  Coloring coloring_;
  std::int64_t width_;
  std::int64_t height_;
  std::int64_t shrink_;
  std::int64_t x_ = 0;
  std::int64_t y_ = 0;
  std::vector<Sum> sums_;
  Raster raster_;
};

}  // namespace

Coloring coloring_of(const Field& field) {
  const ScalarType& type = field.type;
  const bool few_states =
      !is_real(type.computed()) && type.lowest() == 0 && type.highest() < std::ssize(palette);
  return few_states && field.shape.empty() ? Coloring::Palette : Coloring::Scale;
}

io::Color state_color(std::int64_t state) { return palette[state]; }

Raster sample_plane(Simulation& simulation, FieldId field, Coloring coloring, std::int64_t z,
                    const Viewport& viewport) {
  const Program& program = simulation.program();
  const Coordinates extents = simulation.state().extents(program[program[field].grid]);
  const auto left = std::int64_t(viewport.corner[0]), top = std::int64_t(viewport.corner[1]);
  const std::int64_t width = std::min(viewport.samples[0] * viewport.shrink, extents[0] - left);
  const std::int64_t height = std::min(viewport.samples[1] * viewport.shrink, extents[1] - top);
  Averager averager(program[field], coloring, width, height, viewport.shrink);
  const auto add = [&](std::int64_t first, std::span<std::byte> cells) {
    simulation.read(field, first, cells);
    io::with_type(element_for(program[field].type),
                  [&]<class Number>(Number) { averager.add<Number>(cells); });
  };
  const std::int64_t rows_at_once = width == extents[0] ? height : 1;
  for (std::int64_t y = top; y < top + height; y += rows_at_once)
    for_each_block(simulation, field, number_of({left, y, z}, extents), width * rows_at_once, add);
  return averager.take();
}

void widen(std::optional<Interval>& range, const Raster& raster) {
  for (const double sample : raster.samples)
    if (std::isfinite(sample))
      range = range ? Interval{std::min(range->low, sample), std::max(range->high, sample)}
                    : Interval{sample, sample};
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
  picture.pixels.reserve(picture.width * picture.height);
  for (std::int64_t y = 0; y < picture.height; ++y) {
    for (const double sample : std::span(raster.samples).subspan(y / zoom * raster.width, raster.width))
      picture.pixels.insert(picture.pixels.end(), zoom, color_of(sample));
    picture.pixels.resize((y + 1) * picture.width);
  }
  return picture;
}

}  // namespace gcac::run
