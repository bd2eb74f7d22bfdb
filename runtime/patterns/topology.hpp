#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace gcac::patterns {

// Along x, then y.
using Point = std::array<std::int64_t, 2>;

// The grid that follows the colon of a Golly rule: `B3/S23:T30,20`.
struct Topology {
  Point size = {};  // 0 along an axis that has no bound.
  bool wraps = false;
  std::string unsupported;  // What gcac has no boundary for: "a Klein bottle".

  bool bounded() const { return size[0] > 0 || size[1] > 0; }
};

std::string_view without_topology(std::string_view rule);
// `place` is where the rule was found, for messages.
Topology topology_of(std::string_view rule, std::string_view place);

}  // namespace gcac::patterns
