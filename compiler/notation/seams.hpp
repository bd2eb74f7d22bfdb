#pragma once

// Klein bottles, cross-surfaces, spheres and shifted tori. The language has no such boundaries, so the grid's
// is `fixed`, past which a cell keeps its coordinates, and a function finds the cell that is joined there.

#include "compiler/notation/automaton.hpp"

namespace gcac::notation {

// Declares `joined(c: cell)`, which gives the field of a cell that is at most one step outside the grid.
std::string seams_text(const Automaton& automaton, const patterns::Topology& topology);

}  // namespace gcac::notation
