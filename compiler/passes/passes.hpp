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

// A variable that holds one of a few near cells becomes a selection among their values.
Body select_cells(const Context& context, const Body& body);

// Writes through links that lead to a few near cells become the receivers' own assignments, of values that
// are Shifted from the writers. A rule with any other link write, or a loop, stays as it is.
Body gather_link_writes(const Context& context, const Body& body);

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

// `random(n)` becomes its first few digits, and a comparison of the rest where those leave it open.
Body expand_choices(const Context& context, const Body& body);

// A chance gets the threshold 0 in the cells where it cannot matter, so that they need no digits. Those of
// one draw become one where no cell needs two.
Body mask_chances(const Context& context, const Body& body);

// A slow function with a few results becomes a selection among them.
Body tabulate_functions(const Context& context, const Body& body);

using Cost = std::function<double(const Instruction&)>;
// Long arithmetic on a few narrow values becomes a look-up in a constant table, which is added to the
// context.
Body look_up(Context& context, const Body& body, const Cost& cost);

// Whether a flat rule is seen to store the same bits in a grid's mirror image along that axis.
bool is_symmetric(const Body& body, int axis);

// Costly arithmetic that only one colour of a checkerboard needs goes under an If, with this immediate. Its
// condition repeats every two cells of a row and holds in at most one of them, and it has only arithmetic and
// the Sets of its results, which no other cell uses.
constexpr std::int64_t every_other_cell = 1;
Body skip_other_colour(Context& context, const Body& body, const Cost& cost);
inline bool skips_a_colour(const Instruction& one) {
  return one.op == Op::If && one.immediate == every_other_cell;
}
// Whether in each row it is 0 at every even x, or at every odd one.
bool is_zero_in_one_colour(const Body& body, Value value);

// Whether a value is few enough bits to be worth computing a bit at a time.
inline bool is_narrow(const Facts& facts) { return facts.range.bits() <= 16; }

}  // namespace gcac::passes
