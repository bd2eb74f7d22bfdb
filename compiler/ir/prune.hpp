#pragma once

#include <functional>

#include "runtime/core/program.hpp"

namespace gcac::ir {

// By instruction: whether it is a root, or a root needs it as an operand, as a region around it, or as a way
// that a local variable gets its value. Results are left out.
std::vector<bool> needed_for(const Program& program, const Code& code,
                             const std::function<bool(Value)>& is_root);

}  // namespace gcac::ir
