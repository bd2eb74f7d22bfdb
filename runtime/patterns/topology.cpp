#include "runtime/patterns/topology.hpp"

#include "runtime/core/program.hpp"
#include "runtime/patterns/text.hpp"
#include "runtime/support/files.hpp"

namespace gcac::patterns {

std::string_view without_topology(std::string_view rule) { return trimmed(rule.substr(0, rule.find(':'))); }

Topology topology_of(std::string_view rule, std::string_view place) {
  const std::size_t colon = rule.find(':');
  const std::string suffix = colon == rule.npos ? "" : lower_case(trimmed(rule.substr(colon + 1)));
  if (suffix.empty()) return {};
  const auto malformed = [&] {
    return input_error(place,
                       "the grid {} is not understood; write :T30,20 for a torus or :P30,20 for a plane, "
                       "with sides of at most {}",
                       excerpt(rule.substr(colon)), max_extent);
  };
  Topology topology{.wraps = suffix[0] == 't'};
  switch (suffix[0]) {
    case 't':
    case 'p':
      if (suffix.find_first_of("+-*") != suffix.npos) topology.unsupported = "a grid with shifted edges";
      break;
    case 'k': topology.unsupported = "a Klein bottle"; break;
    case 'c': topology.unsupported = "a cross-surface"; break;
    case 's': topology.unsupported = "a sphere"; break;
    default: throw malformed();
  }
  const auto sides = words(std::string_view(suffix).substr(1), ", ");
  if (sides.empty() || sides.size() > 2) throw malformed();
  for (const int axis : {0, 1}) {
    const std::string_view side = axis == 0 ? sides.front() : sides.back();
    const auto length = whole_number(side.substr(0, side.find_first_of("+-*")));
    if (!length || *length > max_extent) throw malformed();
    topology.size[axis] = *length;
  }
  return topology;
}

}  // namespace gcac::patterns
