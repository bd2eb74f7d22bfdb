#include "compiler/notation/seams.hpp"

#include "runtime/support/format.hpp"

namespace gcac::notation {
namespace {

using patterns::Surface;

constexpr const char* coordinates[] = {"c.x", "c.y"};
constexpr const char* extents[] = {"width", "height"};

// -1 or 1 past an edge of the other axis, and 0 between them.
std::string crossing(int axis) { return formatted("{} div {}", coordinates[1 - axis], extents[1 - axis]); }

std::string joined_coordinate(const patterns::Topology& topology, int axis) {
  const std::string own = coordinates[axis], extent = extents[axis];
  if (topology.surface == Surface::Sphere)
    return formatted("clamp(is_corner ? {} : {}, 0, width - 1)", own, coordinates[1 - axis]);
  if (topology.surface == Surface::CrossSurface ||
      (topology.surface == Surface::KleinBottle && axis == topology.twisted_axis))
    return formatted("({} == 0 ? {} : {} - {} - {}) % {}", crossing(axis), own, extent,
                     1 + topology.shift[axis], own, extent);
  if (topology.shift[axis] == 0) return formatted("{} % {}", own, extent);
  return formatted("({} + {} * {}) % {}", own, crossing(axis), topology.shift[axis], extent);
}

std::string requirement(const patterns::Topology& topology) {
  if (topology.surface == Surface::Sphere) return "require width == height, \"a sphere must be square\";\n\n";
  if (topology.surface != Surface::KleinBottle || topology.shift == Point{}) return "";
  return formatted("require {} % 2 == 0, \"the shifted side of a Klein bottle must be of even length\";\n\n",
                   extents[topology.twisted_axis]);
}

}  // namespace

std::string seams_text(const Automaton& automaton, const patterns::Topology& topology) {
  const bool is_sphere = topology.surface == Surface::Sphere;
  return formatted(R"({0}// The edges are joined as those of {1}.
function joined(c: cell): {2} do
  if inside(c) then return c.{3}; end
{4}  let column = {5};
  let row = {6};
  return c[column - c.x, row - c.y].{3};
end

)",
                   requirement(topology), topology.name(), automaton.type, automaton.field,
                   is_sphere ? "  let is_corner = c.x div width != 0 and c.y div height != 0;\n" : "",
                   joined_coordinate(topology, 0), joined_coordinate(topology, 1));
}

}  // namespace gcac::notation
