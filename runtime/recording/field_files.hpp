#pragma once

// Which fields an output holds, and the files that hold them as arrays.

#include "runtime/core/simulation.hpp"
#include "runtime/simulation/setup.hpp"

namespace gcac::run {

bool holds_several_fields(std::string_view path);

// Its name may be a list, as in "u,v". Without one it is the first field, or as many as the format holds.
std::vector<FieldId> fields_of(const Program& program, const State& state, const NamedFile& output);

// As .npy, a table, .npz or .vti.
void save_fields(Simulation& simulation, const std::vector<FieldId>& fields, const std::string& path);

}  // namespace gcac::run
