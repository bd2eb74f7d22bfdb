#include "compiler/driver/cell_work.hpp"

#include <algorithm>
#include <numeric>

#include "compiler/passes/divergence.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/strategy/estimate.hpp"

namespace gcac {
namespace {

constexpr double unknown_trips = 1000;

std::vector<passes::Facts> facts_in_run(passes::Context context, const passes::Body& body,
                                        const State& state) {
  for (VariableId id{0}; id.index < std::ssize(state.variables); ++id.index)
    if (const Variable& variable = context.program[id];
        (variable.kind == Variable::Kind::Parameter || variable.kind == Variable::Kind::Derived) &&
        variable.shape.empty() && variable.type.computed() == Type::Int)
      context.variables[id.index] = {state[id][0], state[id][0]};
  return passes::facts_of(context, body.grid, body.code);
}

double mean_trips(const Program& program, const passes::Body& body, const std::vector<passes::Facts>& facts,
                  Value loop) {
  const auto mean_of = [&](Value end) {
    const passes::Range range = facts[end.index].range;
    if (body[end].op != Op::Get || program[body[end].variable()].values.empty())
      return (double(range.low) + double(range.high)) / 2;
    const std::vector<Bits>& table = program[body[end].variable()].values;
    return std::accumulate(table.begin(), table.end(), 0.0) / double(table.size());
  };
  const auto is_unknown = [&](Value end) { return facts[end.index].range.count() > 2 * unknown_trips; };
  const std::vector<Value>& ends = body[loop].operands;
  return std::ranges::any_of(ends, is_unknown) ? unknown_trips
                                               : std::max(0.0, mean_of(ends[1]) - mean_of(ends[0]) + 1);
}

// A pack does the rest once for all its cells, and needs no address for a load from the rows at hand.
std::vector<bool> done_by_each_cell(const passes::Context& context, const passes::Body& body, bool in_packs) {
  const passes::Divergence divergence(context, body);
  std::vector<bool> is_done(body.code.size());
  for (const Value result : body.code.results) is_done[result.index] = true;
  for (Value at{body.code.size() - 1}; at.index >= 0; --at.index) {
    const Instruction& one = body[at];
    if (!is_done[at.index] && !has_effect(one.op)) continue;
    if (!in_packs || !passes::near_load(context, body, divergence, at))
      for (const Value operand : one.operands) is_done[operand.index] = true;
    const bool is_register =
        (one.op == Op::Get || one.op == Op::Set) && context.program[one.variable()].shape.empty();
    is_done[at.index] = !is_register && !body.of(at).is_uniform() && (!in_packs || divergence.varies(at));
  }
  return is_done;
}

}  // namespace

double operations_a_cell(const strategy::Schedule& schedule, RuleId id, Target target, const State& state) {
  const strategy::RuleSchedule& rule = schedule.rules[id.index];
  if (rule.on_bytes) return rule.on_bytes->cost;
  const passes::Body& body = rule.body;
  const std::vector<passes::Facts> facts = facts_in_run(schedule.context, body, state);
  const std::vector<bool> is_done =
      done_by_each_cell(schedule.context, body, target == Target::Cpu || rule.tiling);
  std::vector<double> times = {1};
  double operations = 0;
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    const Op op = body[at].op;
    if (is_done[at.index]) operations += times.back() * strategy::cost_of(body[at]);
    if (op == Op::Loop) times.push_back(times.back() * mean_trips(schedule.context.program, body, facts, at));
    if (op == Op::If) times.push_back(times.back() / (passes::skips_a_colour(body[at]) ? 2 : 1));
    if (op == Op::End) times.pop_back();
  }
  return operations;
}

}  // namespace gcac
