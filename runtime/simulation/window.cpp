#include "runtime/simulation/window.hpp"

#include "runtime/plane/plane_engine.hpp"
#include "runtime/support/caller.hpp"

namespace gcac::run {

void warn_of_cells_outside(Simulation& simulation, const std::string& holder) {
  plane::World* const world = plane::world_of(simulation.engine());
  if (world == nullptr) return;
  const plane::Box live = world->live_box();
  const plane::Box window = {{}, simulation.state().extents(simulation.program().grids[0])};
  if (live.empty() || live.within(window) == live || caller().count("outside " + holder) > 1) return;
  warn_sparingly(formatted("{} has only the window of the endless grid, and at generation {} live cells lie "
                           "outside that; a pattern file, a checkpoint or a picture of a field has them all",
                           holder, simulation.state().generation),
                 "more outputs leave out live cells, and are not listed");
}

}  // namespace gcac::run
