#include "runtime/engine/timers.hpp"

#include <algorithm>

namespace gcac {

bool holds(const Timer& timer, const Program& program, Workspace& workspace) {
  constexpr std::int64_t block = 1 << 21;
  const ScalarType &stage_type = program[timer.stage].type, &count_type = program[timer.counter].type;
  const std::int64_t stage_bytes = stage_type.bytes(), count_bytes = count_type.bytes();
  const Span own = workspace[timer.stage].own_cells();
  std::vector<std::byte> stages, counts;
  for (std::int64_t first = own.first; first < own.last; first += block) {
    const std::int64_t cells = std::min(block, own.last - first);
    stages.resize(cells * stage_bytes);
    counts.resize(cells * count_bytes);
    workspace[timer.stage].read(first, stages);
    workspace[timer.counter].read(first, counts);
    for (std::int64_t cell = 0; cell < cells; ++cell) {
      const auto stage = std::ranges::find(timer.stages, stage_type.load(&stages[cell * stage_bytes]),
                                           &Timer::Stage::number);
      const Bits count = count_type.load(&counts[cell * count_bytes]);
      if (stage == timer.stages.end() || count < stage->low || count > stage->high) return false;
    }
  }
  return true;
}

}  // namespace gcac
