#include "tools/viewer/diagram.hpp"

#include <utility>

#include "runtime/support/numbers.hpp"

namespace gcac::viewer {

void Diagram::record(Simulation& simulation) {
  Samples row = live_samples(simulation, subject_, coloring_, cells_, shrink_);
  const std::int64_t generation = simulation.state().generation;
  if (std::exchange(generation_, generation) == generation) rows_.pop_back();
  rows_.push_back(std::move(row));
  if (rows_.size() > most_rows) rows_.pop_front();
}

Samples Diagram::samples(Simulation& simulation, const FrameQuery& query) {
  const Program& program = simulation.program();
  const std::int64_t width = extents_of(program, simulation.state(), subject_)[0];
  plane::Box shown = {{query.cells.low[0], 0, 0}, {query.cells.high[0], 1, 1}};
  if (!program.plane) shown = shown.within({{}, {width, 1, 1}});
  const bool keeps_all = !program.plane && width <= FrameQuery::most_side;
  cells_ = keeps_all ? plane::Box{{}, {width, 1, 1}} : shown;
  shrink_ = keeps_all ? 1 : query.shrink;
  record(simulation);
  if (shown.empty()) return {};

  const std::int64_t shrink = query.shrink, left = shown.low[0] - prelude::modulo(shown.low[0], shrink);
  Samples all = {{divide_up(shown.high[0] - left, shrink)}, left, 0, shrink, rows_.back().pattern};
  for (auto row = rows_.end() - std::min(std::ssize(rows_), divide_up(query.cells.length(1), shrink));
       row != rows_.end(); ++row)
    for (std::int64_t column = 0; column < all.raster.width; ++column) {
      const std::int64_t cell = std::min(left + column * shrink + shrink / 2, shown.high[0] - 1),
                         at = prelude::floor_divide(cell - row->left, row->shrink);
      all.raster.samples.push_back(at >= 0 && at < row->raster.width ? row->raster.samples[at] : NAN);
    }
  return all;
}

}  // namespace gcac::viewer
