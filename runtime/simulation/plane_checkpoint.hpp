#pragma once

// An endless plane in a checkpoint: its tiles and its tree, with equal squares stored once.

#include "runtime/io/npz.hpp"
#include "runtime/plane/world.hpp"

namespace gcac::run {

void save_plane(const Program& program, plane::World& world, io::NpzWriter& archive);
void load_plane(const Program& program, plane::World& world, const io::NpzReader& archive);

}  // namespace gcac::run
