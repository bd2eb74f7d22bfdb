#pragma once

#include "compiler/ir/unit.hpp"
#include "tests/differ/check.hpp"

namespace gcac::differential {

// Runs a patch of cells on an endless plane, beside a bounded grid whose edges it cannot reach. That shares
// no code of the plane, but has other draws; so a program that draws is held to the interpreter's plane.
// Also gives the grid edges, and compares runs that leave out idle tiles with runs that do not.
// `doing` tells what was being done last.
void check_endless(const ir::Unit& unit, std::int64_t seed, const Settings& settings, Verdict& verdict,
                   std::string& doing);

}  // namespace gcac::differential
