#pragma once

// Changes to some cells of a field, between two steps. What falls outside the grid is left out.

#include "runtime/core/simulation.hpp"

namespace gcac::run {

// The cells that a round brush covers on its way from one cell to another of the same slice.
struct Stroke {
  static constexpr std::int64_t widest = 256, longest = 1 << 12;

  Coordinates from = {}, to = {};
  std::int64_t width = 1;
};

// `elements` are those of one cell.
void paint(Simulation& simulation, FieldId field, const Stroke& stroke, std::span<const Bits> elements);

// Puts a pattern, an image or a .npy array around `centre`, or as near as the grid allows. `name` gives the
// format, and is not opened. An image or an array that is larger than the grid is shrunk to fit.
void stamp(Simulation& simulation, FieldId field, std::string bytes, const std::string& name,
           Coordinates centre);

// Gives every cell the default. On an endless plane that goes for all fields.
void clear(Simulation& simulation, FieldId field);

}  // namespace gcac::run
