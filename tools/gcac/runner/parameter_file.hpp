#pragma once

#include "runtime/core/program.hpp"
#include "runtime/simulation/setup.hpp"

namespace gcac::run {

// A JSON object, as `parameters` and, for the arrays, `inputs`.
Setup read_parameter_file(const Program& program, const std::string& path);

// These blame a place in a file. A name's letter case matters only where two differ in nothing else.
VariableId parameter_in_file(const Program& program, const std::string& name, const std::string& place);
std::string value_in_file(const Variable& parameter, const std::string& text, const std::string& place);

}  // namespace gcac::run
