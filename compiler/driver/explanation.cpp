#include "compiler/driver/explanation.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/codegen/compile.hpp"
#include "compiler/driver/cell_work.hpp"
#include "compiler/strategy/step_graph.hpp"
#include "runtime/engine/workspace.hpp"
#include "runtime/plane/plane_engine.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/simulation/start.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/words.hpp"

namespace gcac {
namespace {

using strategy::Node;
using strategy::Schedule;

constexpr double gpu_launch_seconds = 3.6e-6;

std::string storage_text(const Field& field, const Storage& storage) {
  if (storage.kind == Storage::Kind::Uniform) return "one value for all cells";
  if (storage.kind == Storage::Kind::Planes) return counted(field.length() * storage.bits, "bit plane");
  return counted(field.cell_bytes(), "byte") + " a cell";
}

std::string strips_text(const strategy::StripChain& chain) {
  const strategy::Stencil& stencil = chain.inner;
  std::string text = chain.as_bits ? counted(stencil.count(Node::Kind::Gate), "gate") + " for 32 cells"
                                   : counted(stencil.count(Node::Kind::Operation), "operation") + " a cell";
  if (const int draws = stencil.count(Node::Kind::Digit) + stencil.count(Node::Kind::Chance) +
                        stencil.count(Node::Kind::Draw))
    text += " and " + counted(draws, "draw");
  if (chain.rules.size() > 1) text += formatted(" in {} foreaches together", chain.rules.size());
  const strategy::StripPolicy& policy = chain.policy;
  text += formatted("; {} a pass", counted(policy.depth, "step"));
  if (policy.tile.rows * policy.tile.warps > 1)
    text += formatted(", in tiles of {} rows", policy.tile.rows * policy.tile.warps);
  return policy.tile.warps > 1 ? text + formatted(" on {} warps", policy.tile.warps) : text;
}

std::string cost_text(const Schedule& schedule, RuleId id, Target target, const State& state) {
  for (const strategy::StripChain* chain : schedule.chains<strategy::StripChain>())
    if (std::ranges::count(chain->rules, id) != 0) return strips_text(*chain);
  const double operations = std::min(operations_a_cell(schedule, id, target, state), 1e18);
  std::string text = formatted("about {} a cell", counted(std::llround(operations), "operation"));
  if (schedule.rules[id.index].on_bytes) text += ", on 16 bytes at a time";
  if (const auto& tiling = schedule.rules[id.index].tiling)
    text += formatted(", on tiles of {}x{} cells", tiling->tile.width(), tiling->tile.height());
  for (const strategy::ExchangeChain* chain : schedule.chains<strategy::ExchangeChain>())
    if (chain->rule == id)
      text += formatted(
          "; a pass crosses the 5 lowest bits of x and {} others, if the width is a power of two from {}",
          chain->thread_bits, 32 << chain->thread_bits);
  return text;
}

// Whether the parameters leave it out: running sums and the loops that they replace take turns.
bool is_idle(const ir::Unit& unit, RuleId id, const State& state) {
  const RuleId user = unit[id].serves ? unit[id].serves : id;
  bool has_stand_in = false, has_tables = false;
  for (const ir::Rule& rule : unit.rules) {
    if (rule.serves != user) continue;
    const Grid& grid = unit.program[rule.grid];
    has_stand_in |= !grid.is_hidden();
    has_tables |=
        rule.scan && state.extents(unit.program[unit.program[rule.scan->from].grid]) != Coordinates{1, 1, 1};
  }
  const bool stands_in = unit[id].serves && !unit.program[unit[id].grid].is_hidden();
  return has_stand_in && stands_in == has_tables;
}

std::string foreach_text(const ir::Unit& unit, const Schedule& schedule, RuleId id, Target target,
                         const State& state) {
  const strategy::RuleSchedule& rule = schedule.rules[id.index];
  const auto is_to_tally = [&](const Instruction& one) {
    return one.op == Op::LinkWrite && unit.program.is_tally(one.field());
  };
  if (std::ranges::any_of(unit[id].body.instructions, is_to_tally))
    return formatted("{}: keyed fold over {}: {}\n  {}, in a pass of its own\n",
                     unit.program.place(rule.line), unit.program[unit[id].grid].name, rule.strategy,
                     cost_text(schedule, id, target, state));
  std::string text = formatted("{}: foreach {}{}: {}\n  {}\n", unit.program.place(rule.line),
                               unit.program[unit[id].grid].name, rule.in_step ? "" : " in init",
                               rule.strategy, cost_text(schedule, id, target, state));
  if (std::ranges::count(unit.rules, id, &ir::Rule::serves) > 0)
    return text + (is_idle(unit, id, state)
                       ? "  that is with running sums; with these parameters its loops run as written\n"
                       : "  its wide sums are running sums, from passes of their own\n");
  for (const auto& [name, refusal] : rule.refusals) {
    text += formatted("  not {}: {}: {}\n", name,
                      unit.program.line_text(refusal.line != 0 ? refusal.line : rule.line), refusal.reason);
    for (const auto& [line, reason] : refusal.others)
      text += formatted("    and {}: {}\n", unit.program.line_text(line), reason);
  }
  return text;
}

const strategy::StripChain* chain_that_folds(const Schedule& schedule, RuleId fold) {
  for (const strategy::StripChain* chain : schedule.chains<strategy::StripChain>())
    if (std::ranges::count(chain->observations, fold, &Observation::fold) > 0) return chain;
  return nullptr;
}

// Of the step or an observation; nothing for another.
std::string fold_text(const ir::Unit& unit, const Schedule& schedule, RuleId id, Target target,
                      const State& state) {
  const auto is_in = [id](const Code& code) {
    return std::ranges::any_of(
        code.instructions, [id](const Instruction& one) { return one.op == Op::Fold && one.rule() == id; });
  };
  const bool in_step = is_in(unit.program.step);
  if (!in_step && !is_in(unit.program.observe)) return "";
  const strategy::RuleSchedule& rule = schedule.rules[id.index];
  const std::string head = formatted("{}: fold over {}{}", unit.program.place(rule.line),
                                     unit.program[unit[id].grid].name, in_step ? "" : " in an observation");
  if (const strategy::StripChain* chain = chain_that_folds(schedule, id))
    return formatted("{}: in the pass of the foreach on {}\n", head,
                     unit.program.line_text(unit[chain->rules.back()].line));
  return formatted(
      "{}: {}\n  {}, in a pass of its own\n", head, rule.strategy,
      rule.bit_fold ? std::string("32 cells at a time") : cost_text(schedule, id, target, state));
}

std::string grid_text(const ir::Unit& unit, const Schedule& schedule, const Grid& grid, const State& state) {
  const Program& program = schedule.context.program;
  std::vector<std::string> extents;
  extents.reserve(grid.rank);
  for (int axis = 0; axis < grid.rank; ++axis) extents.push_back(std::to_string(state.extents(grid)[axis]));
  std::string text = formatted("grid {}, {}:\n", grid.name, joined(extents, "x"));
  for (const FieldId field : grid.fields)
    text += formatted("  {}: {}\n", program[field].name,
                      storage_text(program[field], schedule.storage[field.index]));
  for (std::size_t hidden = unit.program.fields.size(); hidden < program.fields.size(); ++hidden)
    if (const Field& field = program.fields[hidden];
        &program[field.grid] == &grid && schedule.storage[hidden].bits > 0)
      text += formatted("  the term of position on {}: {}\n", program.line_text(field.line),
                        storage_text(field, schedule.storage[hidden]));
  return text;
}

std::string estimate_text(const ir::Unit& unit, const Schedule& schedule, Target target, const State& state) {
  const auto cells_of = [&](const Grid& grid) {
    const auto [width, height, depth] = state.extents(grid);
    return double(width) * double(height) * double(depth);
  };
  std::map<RuleId, double> calls = strategy::calls_a_step(schedule.context);
  double seconds = 0, updates = 0;
  const auto add = [&](RuleId rule, double a_cell, double launches) {
    if (is_idle(unit, rule, state)) return;
    const double least = target == Target::Cuda ? launches * gpu_launch_seconds : 0;
    seconds += calls[rule] * std::max(least, a_cell * cells_of(unit.program[unit[rule].grid]));
  };
  const auto alone = [&](RuleId rule) {
    return strategy::seconds_alone(schedule.context, schedule.rules[rule.index].body, {target},
                                   schedule.rules[rule.index].tiling.has_value(),
                                   operations_a_cell(schedule, rule, target, state));
  };
  for (const strategy::Group& group : schedule.groups) {
    const RuleId first = group.rules[0];
    const bool is_plain = group.strategy == strategy::general && !unit[first].scan;
    const auto* strips = std::get_if<strategy::StripChain>(&group.chain);
    add(first, is_plain ? alone(first) : group.seconds, strips != nullptr ? 1.0 / strips->policy.depth : 1);
  }
  for (RuleId id{0}; id.index < std::ssize(unit.rules); ++id.index)
    if (const strategy::RuleSchedule& fold = schedule.rules[id.index];
        fold.kind != ir::Rule::Kind::Update && chain_that_folds(schedule, id) == nullptr)
      add(id, alone(id) / (fold.bit_fold ? 8 : 1), 1);
  for (const Grid& grid : unit.program.grids)
    if (grid.is_stepped && !grid.is_hidden()) updates += cells_of(grid);
  if (updates == 0 || seconds == 0) return "";
  return formatted("estimate: {:.0e} cell updates a second, on {}\n", updates / seconds,
                   target == Target::Cuda ? "an H100" : "one core");
}

// Memory and speed follow the pattern, so there is no estimate of them.
std::string plane_text(const Program& program) {
  if (program.plane->is_steady) return "endless: by HashLife, where that pays\n";
  for (const Instruction& call : program.step.instructions)
    if (call.op == Op::Foreach)
      if (const PlaneRule& rule = program.plane->rules[call.target]; rule.is_placed || rule.is_timed)
        return formatted("endless: every live tile at each step, since the rule on {} {}\n",
                         program.line_text(rule.line),
                         rule.is_placed ? "draws, or uses the position" : "uses the generation");
  return "endless: a step at a time, since the step looks at the grid or the generation, or has state of its "
         "own\n";
}

std::string explanation(const ir::Unit& unit, const Schedule& schedule, Target target, const State& state) {
  const Program& program = schedule.context.program;
  std::string text;
  for (RuleId id{0}; id.index < std::ssize(unit.rules); ++id.index)
    if (!program[unit[id].grid].is_view && !program[unit[id].grid].is_tally && !unit[id].serves &&
        !(program.plane && std::ranges::count(program.plane->rules, id, &PlaneRule::term_rule) > 0))
      text += unit[id].kind == ir::Rule::Kind::Update ? foreach_text(unit, schedule, id, target, state)
                                                      : fold_text(unit, schedule, id, target, state);
  for (const Grid& grid : program.grids)
    if (!grid.is_view && !grid.is_hidden()) text += grid_text(unit, schedule, grid, state);
  if (program.plane) return text + plane_text(program);
  text += formatted("memory: {}\n",
                    byte_count(memory_needed(program, codegen::generate(unit, schedule, target), state)));
  for (const auto& [parameter, low, high] : schedule.context.assumed_parameters)
    text += formatted("compiled for {} {}\n", program[parameter].name,
                      low == high ? formatted("= {}", low) : formatted("from {} to {}", low, high));
  return text + estimate_text(unit, schedule, target, state);
}

}  // namespace

std::string explain(ir::Unit written, const run::Setup& setup, Target target, const CompileOptions& options) {
  written.expected_parameters = run::parse_settings(written.program, setup.parameters);
  const auto [unit, schedules] =
      codegen::schedule(written, target, options.strategy == "general", options.tuning);
  const State state = run::start_afresh(plane::as_declared(unit.program), setup).state;
  const strategy::Schedule &first = schedules.front(), &last = schedules.back();
  std::string text = formatted("On {}:\n{}", target == Target::Cuda ? "a GPU" : "the CPU",
                               explanation(unit, first, target, state));
  // The call's parameters suit the first plan, so only a file leads to another.
  if (first.context.fields != last.context.fields ||
      first.context.uniform_fields != last.context.uniform_fields)
    text += "\nIf a loaded file holds values that the program itself never would:\n" +
            explanation(unit, last, target, state);
  return text;
}

}  // namespace gcac
