#include "tools/viewer/controls.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/ir/prune.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/words.hpp"
#include "tools/viewer/pace.hpp"

namespace gcac::viewer {
namespace {

using VariableSet = std::vector<bool>;

// Adds all that `setup` computes them from. Central variables get only their first values there.
VariableSet with_sources(const Program& program, VariableSet set) {
  const Code& setup = program.setup;
  for (VariableSet before; before != set;) {
    before = set;
    const std::vector<bool> needed = ir::needed_for(program, setup, [&](Value at) {
      return setup[at].op == Op::Set && set[setup[at].target] &&
             program[setup[at].variable()].kind != Variable::Kind::Central;
    });
    for (Value at{0}; at.index < setup.size(); ++at.index)
      if (needed[at.index] && setup[at].op == Op::Get) set[setup[at].target] = true;
  }
  return set;
}

void add_reads(const ir::Unit& unit, const Code& code, VariableSet& read) {
  for (const Instruction& one : code.instructions) {
    if (one.op == Op::Get) read[one.target] = true;
    if (one.op == Op::Foreach || one.op == Op::Fold) add_reads(unit, unit[one.rule()].body, read);
  }
}

// "[0, 0.1]" or "[0..0.1]", at the end.
Control control_in(const std::string& remark) {
  const std::size_t open = remark.rfind('[');
  if (open == remark.npos || !remark.ends_with(']')) return {remark};
  const std::vector<std::string> ends =
      split(replaced(remark.substr(open + 1, remark.size() - open - 2), "..", ","), ',');
  const run::Interval range = {parse_real(ends.front()).value_or(NAN), parse_real(ends.back()).value_or(NAN)};
  if (ends.size() != 2 || !std::isfinite(range.high - range.low) || range.low >= range.high) return {remark};
  return {split(remark.substr(0, open), '\n')[0], range};
}

}  // namespace

std::map<std::string, Control> controls_of(const ir::Unit& unit) {
  const Program& program = unit.program;
  VariableSet live(program.variables.size()), sizes = live;
  add_reads(unit, program.step, live);
  add_reads(unit, program.observe, live);
  for (const View& view : program.views) {
    add_reads(unit, view.prepare, live);
    add_reads(unit, unit[view.rule].body, live);
    for (const VariableId extent : view.extents) live[extent.index] = true;
  }
  for (const Grid& grid : program.grids) {
    if (grid.is_view || grid.is_hidden()) continue;
    for (const VariableId extent : grid.extents) sizes[extent.index] = true;
    // A fixed boundary shows the defaults.
    if (!grid.is_endless() && grid.axes_with(Boundary::Fixed) > 0)
      for (const FieldId field : grid.fields) live[program[field].initial.index] = true;
  }
  live = with_sources(program, std::move(live));
  sizes = with_sources(program, std::move(sizes));
  std::map<std::string, Control> controls;
  for (const VariableId id : run::settable_parameters(program)) {
    const auto remark = unit.remarks.find(program[id].line);
    Control& control = controls[program[id].name] =
        remark == unit.remarks.end() ? Control() : control_in(remark->second);
    control.effect = sizes[id.index]  ? Control::Effect::Resizes
                     : live[id.index] ? Control::Effect::Live
                                      : Control::Effect::AtStart;
  }
  return controls;
}

run::Interval guessed_range(const ScalarType& type, Bits value) {
  const bool is_whole = !is_real(type.computed());
  const double first = is_whole ? double(value) : as_real(type.computed(), value), size = std::abs(first);
  double end = is_whole ? 10 : 1;
  // A number between a fifth and one is most likely a share.
  if (size < 1e300 && (is_whole ? size > 5 : size >= 1 || (size > 1e-300 && size < 0.2))) {
    end = std::pow(10, std::ceil(std::log10(2 * size)));
    end /= end >= 10 * size ? 5 : end >= 4 * size ? 2 : 1;
  }
  run::Interval range = {first < 0 ? -end : 0, end};
  if (!is_whole) return range;
  if (type.width <= 8) return {double(type.lowest()), double(type.highest())};
  return {std::max(range.low, double(type.lowest())), std::min(range.high, double(type.highest()))};
}

std::optional<double> stated_speed(const Program& program) {
  for (const std::string& line : split(lower_case(program.summary), '\n')) {
    const std::vector<std::string> words = nonempty_parts(replaced(line, ":", ": "), ' ');
    if (words.size() < 2 || words[0] != "play:") continue;
    if (const auto speed = parse_real(replaced(words[1], ",", "")); speed && *speed > 0)
      return std::clamp(*speed, Pace::slowest, Pace::fastest);
  }
  return std::nullopt;
}

std::string plain_summary(std::string_view summary) {
  std::vector<std::string> lines = split(summary, '\n');
  std::erase_if(lines, [](const std::string& line) {
    return lower_case(line).starts_with("play:") || line.starts_with("golly:");
  });
  return joined(lines, "\n");
}

}  // namespace gcac::viewer
