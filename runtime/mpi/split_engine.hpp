#pragma once

// One run on many processes. The leader alone runs the control code and touches files. It sees one engine,
// whose calls it passes on in batches, and every process carries them out on its own slabs.

#include "runtime/engine/split.hpp"
#include "runtime/mpi/world.hpp"

namespace gcac::mpi {

using SlabEngineFactory = std::function<std::unique_ptr<Engine>(const State&, Split&)>;

// The program must outlive the engine.
std::unique_ptr<Engine> lead(World& world, const Program& program, const SlabEngineFactory& make_engine,
                             const State& state);

// What the other processes do meanwhile. It ends as World::receive does at a goodbye.
[[noreturn]] void follow(World& world, const Program& program, const SlabEngineFactory& make_engine);

}  // namespace gcac::mpi
