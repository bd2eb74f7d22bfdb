#pragma once

// The passes over a rule. None changes a bit of any result.

#include <functional>
#include <span>
#include <vector>

#include "compiler/ir/unit.hpp"
#include "compiler/passes/facts.hpp"

namespace gcac::passes {

// Unrolls loops, turns variables into values and branches into selections. What is left is straight-line
// code, apart from long loops, with one Store at the end for each element of a field that may change.
Body flatten(Context& context, const ir::Rule& rule);

// Drops the assignments of fields that the rule leaves as they are.
Body drop_idle_stores(const Context& context, const Body& body);

// Narrows the context to what the rules keep true if nothing else writes the grids: the ranges of fields,
// and which fields stay equal in all cells. Returns whether it found anything.
bool infer_invariants(Context& context, std::span<const Body> bodies);

// A link that can lead to only a few offsets becomes a selection among loads at those offsets.
Body select_offsets(const Context& context, const Body& body);

// Loads that a `clamp` or `mirror` boundary would turn back become selections too, by position.
Body select_reflections(const Context& context, const Body& body);

// Where only a remainder of a sum matters, reduces what depends on x and what depends on the row apart, so
// that each is a few bits wide.
Body separate_positions(const Context& context, const Body& body);

// A wide number that is compared with a narrow one is first held to just beyond that one's range.
Body narrow_comparisons(const Context& context, const Body& body);

// Wide or real arithmetic on a few narrow values becomes a selection among its results for each of theirs.
Body tabulate(const Context& context, const Body& body);

// The same for a slow function alone, where it has a few results.
Body tabulate_functions(const Context& context, const Body& body);

// Long arithmetic on a few narrow values becomes a look-up in a constant table, which is added to the
// context.
using Cost = std::function<double(const Instruction&)>;
Body look_up(Context& context, const Body& body, const Cost& cost);

// Whether a value is few enough bits to be worth computing a bit at a time.
inline bool is_narrow(const Facts& facts) { return facts.range.bits() <= 16; }

}  // namespace gcac::passes
