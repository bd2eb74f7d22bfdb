#pragma once

#include <string>

#include "compiler/ir/unit.hpp"

namespace gcac::codegen {

// Source, for both targets, that defines `name(const auto& argument)` in the global namespace. It gives the
// result of the unit's only rule, which reads the array `argument`. Other parameters keep their defaults. The
// text has #include lines for with_includes().
std::string function_source(const ir::Unit& unit, VariableId argument, const std::string& name,
                            const std::vector<std::pair<VariableId, Bits>>& parameters);

}  // namespace gcac::codegen
