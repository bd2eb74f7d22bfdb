#include "compiler/strategy/step_graph.hpp"

#include <algorithm>
#include <optional>

#include "compiler/passes/loops.hpp"

namespace gcac::strategy {
namespace {

class Regions {
 public:
  Regions(const Code& code, const passes::Context& context)
      : code_(code), ends_(passes::region_ends(code)), facts_(passes::facts_of(context, {}, code)) {
    std::vector<std::int32_t> open;
    for (std::int32_t at = 0; at < code.size(); ++at) {
      const Op op = code.instructions[at].op;
      if (op == Op::Else || op == Op::End) open.pop_back();
      around_.push_back(open);
      if (op >= Op::If && op <= Op::Block) open.push_back(at);
    }
  }

  // Whether no condition lies around one instruction but those around the other.
  bool always_runs(std::int32_t at, std::int32_t with) const {
    return std::ranges::all_of(around_[at], [&](std::int32_t region) {
      const Op op = code_.instructions[region].op;
      return op == Op::Loop || op == Op::Block || std::ranges::count(around_[with], region) > 0;
    });
  }

  // The loops around an instruction, the innermost last.
  std::vector<std::int32_t> loops(std::int32_t at) const {
    std::vector<std::int32_t> found = around_[at];
    std::erase_if(found, [&](std::int32_t region) { return code_.instructions[region].op != Op::Loop; });
    return found;
  }

  std::int32_t end(std::int32_t region) const { return ends_[region]; }

  // At least 1, if it is known. A `while` counts to the largest number.
  std::optional<double> trips(std::int32_t loop) const {
    const auto is_known = [&](Value end) { return facts_[end.index].range.count() == 1; };
    if (!std::ranges::all_of(code_.instructions[loop].operands, is_known)) return std::nullopt;
    return facts_[loop].range.count();
  }

 private:
  const Code& code_;
  std::vector<std::int32_t> ends_;
  std::vector<passes::Facts> facts_;
  std::vector<std::vector<std::int32_t>> around_;
};

bool waits_for_grids(Op op) { return op == Op::LinkWrite || op == Op::Collect || op == Op::Trace; }

// Goes round from a sequence's last foreach, within these instructions. Returns whether it is the next to
// run.
bool follow(const Code& step, const Regions& regions, std::int32_t last, std::int32_t begin, std::int32_t end,
            Sequence& sequence) {
  for (std::int32_t at = last;;) {
    at = at + 1 == end ? begin : at + 1;
    const Instruction& next = step.instructions[at];
    // Under a condition, a foreach is taken for a rare one, unless it may take turns with the sequence.
    if (!regions.always_runs(at, last) && (next.op != Op::Foreach || regions.always_runs(last, begin)))
      continue;
    if (next.op == Op::Foreach) return next.rule() == sequence.rules[0];
    if (waits_for_grids(next.op)) return false;
    if (next.op == Op::Fold) sequence.observations.push_back({.fold = next.rule()});
    if (next.op == Op::Load) {
      const Instruction& element = step[next.operands[0]];
      sequence.observations.push_back(
          {.field = next.field(), .element = element.op == Op::Constant ? element.immediate : -1});
    }
  }
}

void find_what_follows(const Code& step, const Regions& regions, std::int32_t last, Sequence& sequence) {
  const std::vector<std::int32_t> loops = regions.loops(last);
  Sequence in_step = {sequence.rules};
  const bool is_alone = follow(step, regions, last, 0, step.size(), loops.empty() ? sequence : in_step);
  if (!loops.empty() && !follow(step, regions, last, loops.back(), regions.end(loops.back()), sequence))
    return;
  if (is_alone && in_step.observations.empty()) sequence.repeats = endless_steps;
  if (loops.empty() || sequence.repeats > 1) return;
  // A loop of unknown length is often as short as a few sweeps.
  sequence.repeats = int(std::min<double>(regions.trips(loops.back()).value_or(2), endless_steps));
}

}  // namespace

std::vector<Sequence> step_graph(const ir::Unit& unit, const passes::Context& context) {
  const Code& step = unit.program.step;
  std::vector<Sequence> sequences;
  std::vector<std::int32_t> lasts;  // Of each sequence's foreaches.
  bool continues = false;
  // A region with neither a foreach nor a way out of the step is only arithmetic.
  std::vector<bool> has_foreach = {false};
  for (std::int32_t at = 0; at < step.size(); ++at) {
    const Op op = step.instructions[at].op;
    if (opens_region(op)) has_foreach.push_back(false);
    if (op == Op::Fold || op == Op::Load || op == Op::Stop || op == Op::Exit || op == Op::Require ||
        waits_for_grids(op))
      continues = false;
    if (op == Op::Foreach) {
      const RuleId rule = step.instructions[at].rule();
      const bool is_first_inside = has_foreach.size() > 1 && !has_foreach.back();
      if (!continues || is_first_inside ||
          context.domain(unit[sequences.back().rules[0]].grid) != context.domain(unit[rule].grid))
        sequences.emplace_back();
      sequences.back().rules.push_back(rule);
      lasts.resize(sequences.size());
      lasts.back() = at;
      continues = true;
      std::fill(has_foreach.begin(), has_foreach.end(), true);
    }
    if ((op == Op::Else || op == Op::End) && has_foreach.back()) continues = false;
    if (op == Op::End) has_foreach.pop_back();
  }
  const Regions regions(step, context);
  for (std::size_t n = 0; n < sequences.size(); ++n) find_what_follows(step, regions, lasts[n], sequences[n]);
  return sequences;
}

std::map<RuleId, double> calls_a_step(const passes::Context& context) {
  const Code& step = context.program.step;
  const Regions regions(step, context);
  std::map<RuleId, double> calls;
  for (std::int32_t at = 0; at < step.size(); ++at) {
    const Instruction& call = step.instructions[at];
    if (call.op != Op::Foreach && call.op != Op::Fold) continue;
    double& count = calls[call.rule()] = 1;
    for (const std::int32_t loop : regions.loops(at))
      if (const double trips = regions.trips(loop).value_or(1); trips < endless_steps) count *= trips;
  }
  return calls;
}

}  // namespace gcac::strategy
