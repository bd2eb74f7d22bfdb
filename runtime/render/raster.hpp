#pragma once

// From the cells of a field to the pixels of a picture.

#include <cmath>

#include "runtime/core/simulation.hpp"
#include "runtime/io/picture.hpp"
#include "runtime/prelude/samples.hpp"
#include "runtime/render/camera.hpp"
#include "runtime/render/picture_options.hpp"

namespace gcac::run {

// What a picture shows: a view, or else a field in the default colours.
struct Subject {
  const View* view = nullptr;
  FieldId field;
};

using prelude::Coloring;

Coordinates extents_of(const Program& program, const State& state, const Subject& subject);
Coloring coloring_of(const Program& program, const Subject& subject);
// Under Coloring::Palette.
io::Color state_color(std::int64_t state);
// Under Coloring::Scale, from 0 to 1.
io::Color scale_color(double fraction);

// A sample is a colour, or under Coloring::Scale a quantity. NaN is a pixel with nothing to show.
struct Raster {
  std::int64_t width = 0;
  std::vector<double> samples;

  std::int64_t height() const { return std::ssize(samples) / width; }
};

inline bool is_same_sample(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

// Part of the slice `z`, each sample the mean of its cells. The viewport's corner is in the grid. Of each
// sample's square only every `stride`th row and column counts, and that divides the square's side.
Raster sample_slice(Simulation& simulation, const Subject& subject, Coloring coloring, std::int64_t z,
                    const Viewport& viewport, std::int64_t stride = 1);

// Grows `range` to hold the finite samples.
void widen(std::optional<Interval>& range, const Raster& raster);
// `range` is used by Coloring::Scale alone. Each sample becomes `zoom` pixels a side, cut at the bounds.
io::Picture colored(const Raster& raster, Coloring coloring, Interval range, std::int64_t zoom,
                    PixelSize bounds);

}  // namespace gcac::run
