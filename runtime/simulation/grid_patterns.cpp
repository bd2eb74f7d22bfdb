#include "runtime/simulation/grid_patterns.hpp"

#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/plane_patterns.hpp"

namespace gcac::run {
namespace {

Coordinates extents_of_field(Simulation& simulation, FieldId field) {
  const Program& program = simulation.program();
  return simulation.state().extents(program[program[field].grid]);
}

// From the first that is taken to the end of the last, leaving out the longest gap if the axis wraps.
std::pair<std::int64_t, std::int64_t> span_of(const std::vector<bool>& is_taken, bool wraps) {
  const std::int64_t extent = std::ssize(is_taken);
  const std::int64_t first = std::find(is_taken.begin(), is_taken.end(), true) - is_taken.begin();
  if (first == extent) return {};
  std::pair span = {first, is_taken.rend() - std::find(is_taken.rbegin(), is_taken.rend(), true)};
  for (std::int64_t at = first + 1, end = at; wraps && at < extent; ++at) {
    if (!is_taken[at]) continue;
    if (end + extent - at < span.second - span.first) span = {at, end + extent};
    end = at + 1;
  }
  return span;
}

// Cells that follow each other in the grid, as runs whose x and y are the grid's.
void visit_cells(Simulation& simulation, FieldId field, std::int64_t start, std::int64_t total,
                 const patterns::RunVisitor& visitor) {
  const std::int64_t width = extents_of_field(simulation, field)[0];
  std::vector<std::uint8_t> states;
  for_each_block(simulation, field, start, total, [&](std::int64_t first, std::span<std::byte> cells) {
    simulation.read(field, first, cells);
    states.resize(cells.size() / simulation.program()[field].type.bytes());
    convert_to_states(simulation.program(), field, cells, states);
    for (std::span<const std::uint8_t> left = states; !left.empty();) {
      const std::int64_t count = std::min(width - first % width, std::ssize(left));
      visit_runs_in(left.first(count), first % width, first / width, visitor);
      left = left.subspan(count);
      first += count;
    }
  });
}

}  // namespace

plane::Box cropped_box(Simulation& simulation, FieldId field) {
  const Coordinates extents = extents_of_field(simulation, field);
  std::array is_taken = {std::vector<bool>(extents[0]), std::vector<bool>(extents[1])};
  visit_cells(simulation, field, 0, extents[0] * extents[1], [&](const patterns::Run& run) {
    std::fill_n(is_taken[0].begin() + run.x, run.length, true);
    is_taken[1][run.y] = true;
  });
  const Grid& grid = simulation.program()[simulation.program()[field].grid];
  plane::Box box = {{}, extents};
  for (const int axis : {0, 1})
    std::tie(box.low[axis], box.high[axis]) =
        span_of(is_taken[axis], grid.boundaries[axis] == Boundary::Wrap && !grid.hexagonal);
  return box;
}

void visit_grid(Simulation& simulation, FieldId field, const plane::Box& box,
                const patterns::RunVisitor& visitor) {
  const Coordinates extents = extents_of_field(simulation, field);
  const patterns::RunVisitor from_corner = [&](patterns::Run run) {
    run.x = (run.x - box.low[0] + extents[0]) % extents[0];
    run.y = (run.y - box.low[1] + extents[1]) % extents[1];
    visitor(run);
  };
  const auto visit = [&](std::int64_t x, std::int64_t y, std::int64_t count) {
    visit_cells(simulation, field, y % extents[1] * extents[0] + x, count, from_corner);
  };
  if (box.high[0] <= extents[0] && box.high[1] <= extents[1])
    return visit(0, box.low[1], box.length(1) * extents[0]);
  for (std::int64_t y = box.low[1]; y < box.high[1]; ++y) {
    visit(box.low[0], y, extents[0] - box.low[0]);
    visit(0, y, box.low[0]);
  }
}

}  // namespace gcac::run
