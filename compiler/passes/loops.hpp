#pragma once

// The passes over loops that are not unrolled. None changes a bit of any result.

#include <set>

#include "compiler/passes/passes.hpp"

namespace gcac::passes {

// As flatten(), but a loop of more trips stays a loop.
Body flatten_up_to(Context& context, const ir::Rule& rule, std::int64_t most_trips);

// As flatten(), but a loop stays a loop unless its unrolled code is short. Each scalar variable of the result
// belongs to one loop: it is set once before that loop, and is of no use to a cell that skips the loop.
Body flatten_short_loops(Context& context, const ir::Rule& rule, const Cost& cost);

// The loops that it keeps, in code that has not been flattened.
std::set<Value> long_loops(const Context& context, GridId grid, const Code& code, const Cost& cost);

// Gives a count or a bounded sum the range that it can reach in its loops' trips.
Body narrow_variables(Context& context, const Body& body);

// Loops over one range become one, where a later one reads the array that an earlier one fills, or the same
// cells. An array that is then read only where it is written disappears.
Body fuse_loops(const Context& context, const Body& body);

// Arithmetic on loops' counters, constants and parameters alone, such as a weight that follows from an
// offset, becomes a table. The runtime fills those that depend on parameters.
Body tabulate_counters(Context& context, const Body& body, const Cost& cost);

// A loop over a table of offsets becomes a loop over its rows around one along x, so that a trip's address
// follows from the one before.
Body split_into_rows(Context& context, const Body& body);

// For each If, Else, Loop and Block of a body, the index of the Else or End that closes it.
std::vector<std::int32_t> region_ends(const Code& code);

// For each instruction, how often a cell may carry it out at most.
std::vector<double> trip_counts(const Body& body);

}  // namespace gcac::passes
