#pragma once

// From the cells of a field to the pixels of a picture.

#include <cmath>

#include "runtime/core/simulation.hpp"
#include "runtime/io/picture.hpp"
#include "runtime/render/camera.hpp"
#include "runtime/render/picture_options.hpp"

namespace gcac::run {

// What a picture shows: a view, or else a field in the default colours.
struct Subject {
  const View* view = nullptr;
  FieldId field;
};

enum class Coloring : std::uint8_t {
  Direct,   // The cell is a colour.
  Palette,  // The cell is one of a few states.
  Scale,    // The cell is a quantity; an array counts as the sum of its elements.
};

Coloring coloring_of(const Field& field);
// Under Coloring::Palette.
io::Color state_color(std::int64_t state);

// A sample is a colour, or under Coloring::Scale a quantity. NaN is a pixel with nothing to show.
struct Raster {
  std::int64_t width = 0;
  std::vector<double> samples;

  std::int64_t height() const { return std::ssize(samples) / width; }
};

inline bool is_same_sample(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

// Part of the plane `z` of a field, each sample the mean of its cells. The viewport's corner is in the grid.
Raster sample_plane(Simulation& simulation, FieldId field, Coloring coloring, std::int64_t z,
                    const Viewport& viewport);

// Grows `range` to hold the finite samples.
void widen(std::optional<Interval>& range, const Raster& raster);
// `range` is used by Coloring::Scale alone. Each sample becomes `zoom` pixels a side, cut at the bounds.
io::Picture colored(const Raster& raster, Coloring coloring, Interval range, std::int64_t zoom,
                    PixelSize bounds);

}  // namespace gcac::run
