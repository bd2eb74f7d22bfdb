#pragma once

// From the cells of a field to the pixels of a picture.

#include "runtime/core/simulation.hpp"
#include "runtime/io/picture.hpp"
#include "runtime/render/picture_options.hpp"

namespace gcac::run {

enum class Coloring : std::uint8_t {
  Direct,   // The cell is a colour.
  Palette,  // The cell is one of a few states.
  Scale,    // The cell is a quantity; an array counts as the sum of its elements.
};

Coloring coloring_of(const Field& field);

// A sample is a colour, or under Coloring::Scale a quantity. NaN is a pixel with nothing to show.
struct Raster {
  std::int64_t width = 0;
  std::vector<double> samples;

  std::int64_t height() const { return std::ssize(samples) / width; }
};

// The plane `z` of a field, each sample the mean of a square of `shrink` cells a side.
Raster sample_plane(Simulation& simulation, FieldId field, Coloring coloring, std::int64_t z,
                    std::int64_t shrink);

// Grows `range` to hold the finite samples.
void widen(std::optional<Interval>& range, const Raster& raster);
// `range` is used by Coloring::Scale alone. Each sample becomes `zoom` pixels a side.
io::Picture colored(const Raster& raster, Coloring coloring, Interval range, std::int64_t zoom);

}  // namespace gcac::run
