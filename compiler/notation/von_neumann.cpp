// Von Neumann's 29 states, Nobili's 32, which let signals cross, and Hutton's, whose arms write and retract.

#include "compiler/notation/rule_string.hpp"
#include "runtime/support/files.hpp"

namespace gcac::notation {
namespace {

constexpr std::string_view common_declarations =
    R"(// 0 is empty, and 1 to 8 are sensitized: cells under construction. An arrow is the first state of its kind
// plus its heading, which is an index of `sides`. A confluent cell is 25, plus 1 if it fires in the next step
// and 2 if it fires now. 29 to 31 are crossings that carry a pulse along x, along y, or both.
const ordinary = 9;
const special = 17;
const excited = 4;
const confluent = 25;
const crossing = 28;

neighborhood sides = [(1, 0), (0, -1), (-1, 0), (0, 1)];

function is_arrow(s: int) do return s in ordinary..confluent - 1; end
function heading_of(s: int) do return (s - ordinary) % 4; end
function is_excited(s: int) do return is_arrow(s) and bit(s - ordinary, 2); end
// The heading of an arrow that points here from this side.
function inward(side: int) do return (side + 2) % 4; end
function fires(s: int, side: int) do return s in [27, 28, 31] or s == crossing + 1 + side % 2; end
)";

constexpr std::string_view common_step = R"(
let near = [int(`self[sides[k]]`) for k in 0..3];
let pulse = [near[k] == ordinary + excited + inward(k) for k in 0..3];
let special_pulse = [near[k] == special + excited + inward(k) for k in 0..3];
let idle_input = [near[k] == ordinary + inward(k) for k in 0..3];
let output = [is_arrow(near[k]) and heading_of(near[k]) != inward(k) for k in 0..3];
let all_inputs_fire = any(pulse) and not any(idle_input);
let crossing_pulses = int(pulse[0] or pulse[2]) + 2 * int(pulse[1] or pulse[3]);
let after_crossing = crossing_pulses == 0 ? confluent : crossing + crossing_pulses;
let after_delay = confluent + int(all_inputs_fire) + 2 * int(state in [26, 28]);
let heading = heading_of(state);
let kind = state < special ? ordinary : special;
// An arrow takes no signal from the side that it points to.
let is_fed = any(k in 0..3: k != heading and (near[k] == kind + excited + inward(k) or fires(near[k], k)));)";

// A sensitized cell shifts each step's pulse into its state, as a binary digit, until that passes 8.
constexpr std::string_view construction_step = R"(
if state < ordinary then
  let code = 2 * state + int(any(pulse) or any(special_pulse));
  // 10000 to 1110 are the arrows, and 1111 is a confluent cell.
  state <= code <= 8 ? code : code <= 10 ? code + 2 : code <= 14 ? code + 6 : code == 15 ? confluent : code - 7;
elif is_arrow(state) then
  let is_destroyed = kind == ordinary ? any(special_pulse) : any(pulse);
  state <= is_destroyed ? 0 : kind + heading + excited * int(is_fed);
elif any(special_pulse) then
  state <= 0;)";

constexpr std::string_view jvn_confluent_step = R"(
else
  state <= after_delay;
end)";

constexpr std::string_view nobili_confluent_step = R"(
elif all(axis in 0..1: (output[axis] or output[axis + 2]) and
                       any(k in [axis, axis + 2]: pulse[k] or idle_input[k])) then
  state <= after_crossing;
elif all_inputs_fire or any(output) or state > crossing then
  // With no output, a pulse is stored.
  state <= after_delay;
end)";

constexpr std::string_view hutton_step = R"(
let ahead = heading == 0 ? near[0] : heading == 1 ? near[1] : heading == 2 ? near[2] : near[3];
let is_firing = is_excited(state);
let ahead_stays_sensitized = ahead in 1..3 or (ahead == 0 and is_firing) or (ahead == 4 and kind == special);
if state < ordinary then
  // The excited arrow that writes this cell, or 0. What it builds is turned as it is.
  var writer = 0;
  for k in [1, 0, 3, 2] do
    if pulse[k] or special_pulse[k] then writer = near[k]; end
  end
  let code = 2 * state + int(any(pulse));
  if code == 0 then
    if writer != 0 then state <= ordinary + heading_of(writer); end
  elif code <= 8 then
    state <= code;
  elif code == 15 then
    state <= confluent;
  elif writer == 0 then
    // The arm is gone. Hutton leaves this case open, and these are Golly's results.
    state <= state == 5 ? 7 : state == 6 ? 17 : state == 7 ? 15 : 8;
  elif code == 11 then
    state <= writer - excited + special - ordinary;
  else
    let left_turns = code >= 16 ? code - 16 : code >= 12 ? code - 11 : code - 7;
    state <= (code in 12..14 ? special : ordinary) + heading_of(writer + left_turns);
  end
elif state < special then
  let builds_arrow = ahead == 8 or ahead == (is_firing ? 4 : 5);
  let builds_confluent = ahead == 7 and is_firing;
  if any(special_pulse) then
    state <= 0;
  elif is_fed then
    // A pulse after a finished cell retracts the arm.
    let retracts = builds_arrow or ahead in special..special + 3;
    state <= retracts ? 0 : builds_confluent ? 1 : ordinary + excited + heading;
  elif builds_confluent then
    state <= 0;
  else
    // The tip of an arm sends the digit 0 as an excited special arrow, so that the new cell knows its writer.
    state <= (is_firing and ahead_stays_sensitized ? special + excited : ordinary) + heading;
  end
elif state < confluent then
  if is_firing and ahead in 1..8 and (any(pulse) or any(idle_input)) then
    if not ahead_stays_sensitized then
      state <= any(pulse) ? 0 : ordinary + heading;
    elif any(pulse) then
      state <= ordinary + excited + heading;
    end
  elif is_firing and ahead == 0 then
    state <= special + heading + excited * int(any(special_pulse));
  else
    state <= any(pulse) ? 0 : special + heading + excited * int(is_fed);
  end
elif any(special_pulse) then
  state <= 0;
else
  let is_crossing = count(k in 0..3: is_arrow(near[k])) == 4 and count(k in 0..3: output[k]) == 2;
  state <= state > crossing or (state == confluent and is_crossing) ? after_crossing : after_delay;
end)";

std::vector<std::uint32_t> colors_of_states() {
  std::vector<std::uint32_t> colors = gradient(9, 0xFF0000, 0xFFFF00);
  for (const std::uint32_t arrows : {0x6060FF, 0x30D030, 0xE03030, 0xC050FF})
    colors.insert(colors.end(), 4, arrows);
  colors.insert(colors.end(), {0x00FF80, 0xFF8040, 0xFFFF80, 0x20E0E0, 0x20B0B0, 0x209898, 0x208080});
  return colors;
}

}  // namespace

std::optional<Automaton> von_neumann_rule(std::string_view name) {
  const std::string lowered = lower_case(name);
  const bool is_original = lowered == "jvn29" || lowered == "jvn-29";
  const bool is_hutton = lowered == "hutton32" || lowered == "modjvn-32";
  if (!is_original && !is_hutton && lowered != "nobili32" && lowered != "jvn-32") return std::nullopt;

  Automaton automaton{.rule = is_original ? "JvN29"
                              : is_hutton ? "Hutton32"
                                          : "Nobili32",
                      .family = "von Neumann",
                      .program = "universal_constructor",
                      .states = is_original ? 29 : 32,
                      .declarations = std::string(common_declarations)};
  automaton.number_states();
  automaton.mix_states();
  automaton.colors = colors_of_states();
  automaton.colors.resize(automaton.states);
  automaton.add_to_step(common_step);
  automaton.add_to_step(is_hutton ? hutton_step : construction_step);
  if (!is_hutton) automaton.add_to_step(is_original ? jvn_confluent_step : nobili_confluent_step);
  return automaton;
}

}  // namespace gcac::notation
