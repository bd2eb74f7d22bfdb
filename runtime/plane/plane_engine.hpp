#pragma once

// The engine of a program whose grids are endless. The cells live in a World, on the host. Any back end's
// engines do the computing, on bounded grids: batches of tiles, and the window for `init` and views.

#include "runtime/core/engine.hpp"
#include "runtime/plane/world.hpp"

namespace gcac::plane {

// The program as the rest of the runtime sees it, from the one that endless::lowered() made for the kernels.
Program as_declared(Program bounded);

// Both programs must outlive the engine. `make_bounded` makes engines of `bounded`.
std::unique_ptr<Engine> make_engine(const Program& declared, const Program& bounded,
                                    EngineFactory make_bounded, const State& state);

// With all work done. Null for any other engine.
World* world_of(Engine& engine);

}  // namespace gcac::plane
