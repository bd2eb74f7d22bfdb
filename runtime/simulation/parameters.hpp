#pragma once

#include "runtime/core/simulation.hpp"
#include "runtime/simulation/setup.hpp"

namespace gcac::run {

// Scalar parameters, which -p sets.
bool is_settable(const Variable& variable);
std::vector<VariableId> settable_parameters(const Program& program);

// Has each parameter once. An unknown name, or a value that does not fit, is a wrong call.
Settings parse_settings(const Program& program, const std::vector<Assignment>& assignments);
bool is_set(const Settings& settings, VariableId parameter);

// The program's parameters, fields and views, for the --help of a standalone executable.
std::string program_help(const Program& program);

}  // namespace gcac::run
