#pragma once

// Array parameters, from files or from memory.

#include "runtime/core/simulation.hpp"
#include "runtime/simulation/setup.hpp"

namespace gcac::run {

std::vector<VariableId> array_parameters(const Program& program);
// The one that an input's name means, if any. A field of that name comes first.
VariableId find_array_parameter(const Program& program, const std::string& name);

// Refuses a shape that is not the parameter's, and values that do not fit its type.
std::vector<Bits> read_data(const Variable& parameter, io::ArrayReader& reader);
// Of those files that are for array parameters. Of two for one, the later holds.
Data read_data(const Program& program, const std::vector<NamedFile>& files, const io::TableOptions& tables);

}  // namespace gcac::run
