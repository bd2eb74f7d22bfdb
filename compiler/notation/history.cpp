#include "compiler/notation/history.hpp"

#include "runtime/support/files.hpp"
#include "runtime/support/format.hpp"

namespace gcac::notation {
namespace {

constexpr std::string_view history_step = R"(
let walled = any(c in around: `c` == 6);
if state % 2 == 1 then
  if walled or not lives then state <= state == 1 ? 2 : 4; end
elif lives and state != 6 then
  state <= state == 4 ? 3 : 1;
end)";

constexpr std::string_view super_declarations = R"(
// Sets of states, with a bit for each.
const live_states = 0x2AAAAAA;
const trailless_states = 0x2AAA080;

// Parents that agree pass their state on. A marked one, 3 or 7, has no say against one of the other family.
function newborn(parents: int): int do
  let highest = ilog2(parents);
  let others = parents - (1 << highest);
  if highest >= 9 and (others == 0 or others == 1 << (highest >= 13 ? 3 : 7)) then return highest; end
  return parents != 0 and (parents & ~trailless_states) == 0 ? 13 : 1;
end
)";

constexpr std::string_view super_step = R"(
var seen = 0;
for c in around do seen |= 1 << `c`; end
let parents = seen & live_states;
let walled = bit(seen, 6);
if walled and (state in 7..8 or state >= 13) then
  state <= 0;
elif state % 2 == 1 then
  if walled or not lives then state <= state == 5 ? 4 : state >= 13 ? 0 : state + 1; end
elif lives then
  if state != 6 then state <= state in [4, 8] ? state - 1 : newborn(parents); end
elif state == 14 then
  state <= 0;
elif state == 16 and (parents != 0 or bit(seen, 14)) then
  state <= 14;
elif state == 24 and (parents != 0 or bit(seen, 14) or bit(seen, 18)) then
  state <= 18;
elif state in 18..22 then
  let next_label = state == 18 ? 22 : state - 2;
  if bit(seen, next_label) then state <= next_label; end
end)";

}  // namespace

Marking take_marking(std::string_view& rule) {
  for (const auto& [suffix, marking] :
       {std::pair<std::string_view, Marking>("history", Marking::History), {"super", Marking::Super}}) {
    if (rule.size() <= suffix.size() || !lower_case(rule).ends_with(suffix)) continue;
    rule.remove_suffix(suffix.size());
    return marking;
  }
  return Marking::None;
}

void add_marking(Automaton& automaton, Marking marking, const std::vector<Point>& neighbours) {
  const bool is_super = marking == Marking::Super;
  automaton.rule = (automaton.rule == "B3/S23" ? "Life" : automaton.rule) + (is_super ? "Super" : "History");
  automaton.program += is_super ? "_super" : "_history";
  automaton.states = is_super ? 26 : 7;
  automaton.number_states();
  automaton.colors = {0x000000, 0x00FF00, 0x000090, 0xD0FFD0, 0xFF0000, 0xFFFF00, 0x606060,
                      0xFF69B4, 0x800080, 0x87CEEB, 0x506890, 0x40E0D0, 0x207070, 0xFFFFFF,
                      0xFF6347, 0xFA8072, 0xE09090, 0xFFA500, 0xF5DEB3, 0x00FFFF, 0xC0C0C0,
                      0x9ACD32, 0xFFB6C1, 0x70FF70, 0x101010, 0xFF0080};
  automaton.colors.resize(automaton.states);
  automaton.declarations += formatted("neighborhood around = {};\n{}", offsets_text(neighbours),
                                      is_super ? super_declarations : "");
  automaton.add_to_step(is_super ? super_step : history_step);
}

}  // namespace gcac::notation
