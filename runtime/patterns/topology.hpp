#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace gcac::patterns {

// Along x, then y.
using Point = std::array<std::int64_t, 2>;

// The values are Golly's letters.
enum class Surface : char { Plane = 'P', Torus = 'T', KleinBottle = 'K', CrossSurface = 'C', Sphere = 'S' };

// The grid that follows the colon of a Golly rule: `B3/S23:T30,20`.
struct Topology {
  Point size = {};  // 0 along an axis that has no bound.
  Surface surface = Surface::Plane;
  int twisted_axis = 1;  // Of a Klein bottle: the axis that is reversed where the other one wraps.
  Point shift = {};      // Along each axis, where the other one wraps.

  bool bounded() const { return size[0] > 0 || size[1] > 0; }
  bool wraps() const { return surface == Surface::Torus; }
  // Whether its edges are joined in a way that no boundary of our language has.
  bool has_seams() const { return (surface != Surface::Plane && !wraps()) || shift != Point{}; }

  // "a Klein bottle"
  std::string_view name() const;
  // As Golly spells it: ":K30*+1,20".
  std::string suffix() const;
};

std::string_view without_topology(std::string_view rule);
// `place` is where the rule was found, for messages.
Topology topology_of(std::string_view rule, std::string_view place);

}  // namespace gcac::patterns
