// A program's schedules: one that relies on the declared types alone, and in front of it those that assume
// more and gain by it.

#include <algorithm>
#include <future>

#include "compiler/passes/hidden.hpp"
#include "compiler/passes/invariants.hpp"
#include "compiler/passes/loops.hpp"
#include "compiler/passes/parameters.hpp"
#include "compiler/strategy/strategy.hpp"

namespace gcac::strategy {
namespace {

// A parameter that is compiled in costs a compilation whenever it changes, so it needs this estimated
// speed-up.
constexpr double least_exact_gain = 1.25;

// A rule that reads neighbours in just one other grid of its domain takes that grid's boundary for its own.
ir::Rule with_boundary_of_links(const passes::Context& context, ir::Rule rule) {
  std::set<GridId> linked;
  for (const Instruction& bound : rule.body.instructions)
    if (bound.op == Op::Bound && rule.body[bound.operands[0]].op != Op::Coordinate &&
        rule.body[bound.operands[0]].op != Op::Constant &&
        context.domain(bound.grid()) == context.domain(rule.grid))
      linked.insert(bound.grid());
  if (!linked.empty() && !linked.contains(rule.grid) && !context.program[rule.grid].is_view)
    rule.grid = *linked.begin();
  return rule;
}

Sources sources_of(const ir::Unit& unit, const Aim& aim, const Trace& trace, passes::Context& context) {
  Sources sources = {unit, aim, trace, step_graph(unit, context), step_ahead(unit).has_value()};
  for (const ir::Rule& rule : unit.rules) {
    const ir::Rule bounded = with_boundary_of_links(context, rule);
    sources.flat.push_back(passes::flatten(context, bounded));
    if (trace) trace("flatten", context, sources.flat.back());
    sources.with_loops.push_back(
        passes::flatten_short_loops(context, bounded, [](const Instruction& one) { return cost_of(one); }));
  }
  return sources;
}

void hide_terms(Sources& sources, passes::Context& context) {
  passes::HiddenFields hidden(context);
  for (const Sequence& sequence : sources.sequences)
    for (const RuleId rule : sequence.rules)
      if (auto body = hidden.take_terms_of(sources.flat[rule.index]))
        sources.for_planes[rule] = std::move(*body);
  sources.fillers = std::move(hidden.fillers);
}

// The rules under one set of assumptions about parameters.
struct Assumption {
  std::vector<ParameterRange> parameters;
  std::vector<passes::Range> variables;
  Sources sources;
};

// From the weakest, which assumes nothing. The context gets the variables and the hidden fields of them all.
std::vector<Assumption> assumptions_of(const ir::Unit& unit, const Aim& aim, const Trace& trace,
                                       passes::Context& context) {
  std::vector<Assumption> all;
  const auto add = [&] {
    Sources sources = sources_of(unit, aim, trace, context);
    hide_terms(sources, context);
    all.push_back({context.assumed_parameters, context.variables, std::move(sources)});
  };
  const auto is_narrowed = [&](const Instruction& one) {
    return one.op == Op::Get && context.variables[one.target] != all.back().variables[one.target];
  };
  const auto assume = [&](std::vector<ParameterRange> parameters) {
    context.assume(std::move(parameters));
    const auto is_changed = [&](const ir::Rule& rule) {
      return std::ranges::any_of(rule.body.instructions, is_narrowed);
    };
    if (std::ranges::any_of(unit.rules, is_changed) ||
        !std::ranges::equal(step_graph(unit, context), all.back().sources.sequences, {}, &Sequence::repeats,
                            &Sequence::repeats))
      add();
  };
  add();
  const auto [small, exact] = passes::assumable_parameters(unit);
  assume(small);
  // Running sums cost the same for any range, so an exact range would gain only in the estimate.
  if (std::ranges::none_of(unit.program.grids, &Grid::is_hidden)) assume(exact);
  return all;
}

passes::Context context_under(const Assumption& assumption, passes::Context context) {
  std::ranges::copy(assumption.variables, context.variables.begin());
  context.assumed_parameters = assumption.parameters;
  return context;
}

// Nothing, if there is nothing to rely on.
std::optional<Schedule> with_invariants(Sources sources, passes::Context context) {
  if (!passes::infer_invariants(context, sources.flat) && context.assumed_parameters.empty())
    return std::nullopt;
  if (std::ranges::any_of(context.odd_fields, std::identity())) {
    for (passes::Body& body : sources.flat) body = passes::encode_odd_fields(context, body);
    for (passes::Body& body : sources.with_loops) body = passes::encode_odd_fields(context, body);
    for (auto& [rule, body] : sources.for_planes) body = passes::encode_odd_fields(context, body);
  }
  return best_schedule(sources, context, false);
}

// Whether a run could change from one to the other, whatever its cells hold. Inference has limits, so more
// assumptions need not give narrower ranges.
bool can_give_way(const Schedule& more, const Schedule& fewer) {
  return std::ranges::equal(more.storage, fewer.storage, [](const Storage& from, const Storage& to) {
    const auto values = [](const Storage& one) {
      return one.is_odd ? passes::Range{2 * one.low + 1, 2 * one.high + 1} : passes::Range{one.low, one.high};
    };
    return values(from).within(values(to)) && (from.is_odd || !to.is_odd) &&
           (from.kind == Storage::Kind::Uniform || to.kind != Storage::Kind::Uniform);
  });
}

// Whether more assumptions make the step any cheaper.
bool pays(const Schedule& more, const Schedule& fewer) {
  const std::map<RuleId, double> calls = calls_a_step(more.context);
  const auto seconds = [&](const Schedule& schedule) {
    double total = 0;
    for (const Group& group : schedule.groups) total += calls.at(group.rules[0]) * group.seconds;
    return total;
  };
  if (least_exact_gain * seconds(more) < seconds(fewer)) return true;
  if (more.has_exact_parameters()) return false;
  const auto layout = [](const Storage& storage) {
    return std::tuple(storage.kind,
                      storage.kind == Storage::Kind::Array ? storage.type.bytes() : storage.bits);
  };
  return !std::ranges::equal(more.storage, fewer.storage, {}, layout, layout) ||
         !std::ranges::equal(more.rules, fewer.rules, {}, &RuleSchedule::strategy, &RuleSchedule::strategy);
}

}  // namespace

std::vector<Schedule> choose(const ir::Unit& unit, Target target, bool only_general, const Trace& trace,
                             const Tuning& tuning) {
  const Aim aim = {target, tuning};
  passes::Context context(unit.program);
  if (only_general) return {best_schedule(sources_of(unit, aim, trace, context), context, true)};
  const std::vector<Assumption> assumptions = assumptions_of(unit, aim, trace, context);
  std::vector<std::future<std::optional<Schedule>>> others;
  others.reserve(assumptions.size());
  for (const Assumption& assumption : assumptions)
    others.push_back(std::async(trace ? std::launch::deferred : std::launch::async, with_invariants,
                                assumption.sources, context_under(assumption, context)));
  std::vector<Schedule> schedules = {
      best_schedule(assumptions[0].sources, context_under(assumptions[0], context), false)};
  for (auto& other : others) {
    std::optional<Schedule> schedule = other.get();
    if (!schedule) continue;
    if (pays(*schedule, schedules[0])) {
      const auto is_narrower = [&](const Schedule& later) { return !can_give_way(*schedule, later); };
      const auto last = schedules.end() - 1;
      schedules.erase(std::remove_if(schedules.begin(), last, is_narrower), last);
      schedules.insert(schedules.begin(), std::move(*schedule));
      continue;
    }
    // Report the refusals under the strongest assumptions, since only a change of the program removes those.
    for (std::size_t rule = 0; rule < unit.rules.size(); ++rule)
      if (schedules[0].rules[rule].strategy == schedule->rules[rule].strategy)
        schedules[0].rules[rule].refusals = schedule->rules[rule].refusals;
  }
  return schedules;
}

}  // namespace gcac::strategy
