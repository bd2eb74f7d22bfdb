#pragma once

// What the page is told, beside its frames. tools/viewer/page/types.d.ts has the shapes.

#include "tools/viewer/session.hpp"

namespace gcac::viewer {

Json gallery_description();
// The parameters, fields and views.
Json run_description(const Session& session);
// The values of each field of the grid.
Json cell_description(Simulation& simulation, GridId grid, const Coordinates& cell);

}  // namespace gcac::viewer
