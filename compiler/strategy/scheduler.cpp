// Picks the schedule with the least estimated time from what the strategies propose.

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/strategy/strategy.hpp"

namespace gcac::strategy {
namespace {

// Streamed kernels compile slower and have lower occupancy, so they need this estimated speed-up.
constexpr double least_gain = 1.25;
// In its place where streaming is wished for. Estimates still choose among the streamed groups.
constexpr double wished_weight = 1e-3;
// Instructions of all strips together. NVRTC takes about a second for 1,500.
constexpr double code_budget = 10000;

class Scheduler {
 public:
  Scheduler(const Sources& sources, const passes::Context& context)
      : sources_(sources), sequences_(sources.sequences), schedule_{context, sources.aim.tuning} {
    for (const passes::Body& body : sources.flat) {
      const ir::Rule& rule = sources.unit.rules[schedule_.rules.size()];
      schedule_.rules.push_back({lower(schedule_.context, body, Plain, {}), rule.kind, rule.line});
    }
    for (const Sequence& sequence : sequences_)
      for (const RuleId rule : sequence.rules) schedule_.rules[rule.index].in_step = true;
    // A hidden field takes no memory unless it gets planes.
    for (std::size_t field = 0; field < context.fields.size(); ++field)
      schedule_.storage.push_back(
          {context.uniform_fields[field] || field >= sources.unit.program.fields.size()
               ? Storage::Kind::Uniform
               : Storage::Kind::Array,
           0, context.fields[field].low, context.fields[field].high, context.program.fields[field].type,
           context.odd_fields[field]});
  }

  Schedule run(bool only_general) && {
    if (!only_general) choose_planes();
    std::vector<std::unique_ptr<Strategy>> on_arrays;
    if (sources_.aim.target == Target::Cuda && !only_general) {
      if (schedule_.tuning.steps != 0) on_arrays.push_back(strips_strategy(sources_, schedule_, false));
      on_arrays.push_back(exchanges_strategy(schedule_));
    }
    on_arrays.push_back(general_strategy(sources_, schedule_));
    for (const std::span<const RuleId> rules : stretches(false)) adopt(cover(rules, on_arrays));
    std::ranges::sort(schedule_.groups, {}, &Group::rules);
    keep_to_budget();
    for (RuleId rule{0}; rule.index < std::ssize(sources_.flat); ++rule.index)
      if (schedule_.rules[rule.index].strategy == general && !try_bit_fold(schedule_.rules[rule.index]))
        prepare_cells(sources_, schedule_, rule);
    return std::move(schedule_);
  }

 private:
  GridId grid_of(RuleId rule) const { return sources_.unit[rule].grid; }

  // The parts of the sequences whose grids are on planes, or those whose grids are not.
  std::vector<std::span<const RuleId>> stretches(bool on_planes) const {
    const auto belongs = [&](RuleId rule) { return grids_on_planes_.contains(grid_of(rule)) == on_planes; };
    std::vector<std::span<const RuleId>> found;
    for (const Sequence& sequence : sequences_)
      for (auto first = sequence.rules.begin(); first != sequence.rules.end();) {
        const auto last = std::find_if_not(first, sequence.rules.end(), belongs);
        if (first != last) found.emplace_back(first, last);
        first = std::find_if(last, sequence.rules.end(), belongs);
      }
    return found;
  }

  double weighed(const Group& group) const {
    const double of_streaming = schedule_.tuning.steps ? wished_weight : least_gain;
    return group.seconds * (group.strategy == streamed ? of_streaming : 1) - group.spared_seconds;
  }

  // Each strategy's group of the first rule alone, and its longest from there.
  std::vector<Group> candidates(std::span<const RuleId> rules,
                                std::span<const std::unique_ptr<Strategy>> strategies) {
    std::vector<Group> found;
    for (const auto& strategy : strategies) {
      try {
        found.push_back(strategy->propose(rules.first(1)));
      } catch (const Refusal& refusal) {
        schedule_.rules[rules[0].index].refusals.emplace_back(strategy->name(), refusal);
        continue;
      }
      for (std::size_t length = std::min(rules.size(), strategy->longest_group()); length > 1; --length) {
        try {
          found.push_back(strategy->propose(rules.first(length)));
          break;
        } catch (const Refusal&) {
          continue;
        }
      }
    }
    return found;
  }

  // The groups that take all the rules in the least time. There are none if no strategy takes some rule.
  std::vector<Group> cover(std::span<const RuleId> rules,
                           std::span<const std::unique_ptr<Strategy>> strategies) {
    std::vector<Group> best(rules.size());  // The first group from each rule on.
    std::vector<double> seconds(rules.size(), HUGE_VAL);
    seconds.push_back(0);
    for (std::size_t first = rules.size(); first-- > 0;) {
      for (Group& group : candidates(rules.subspan(first), strategies))
        if (const double total = weighed(group) + seconds[first + group.rules.size()]; total < seconds[first])
          std::tie(seconds[first], best[first]) = std::pair(total, std::move(group));
      if (best[first].rules.empty()) return {};
    }
    std::vector<Group> groups;
    for (std::size_t first = 0; first < rules.size(); first += groups.back().rules.size())
      groups.push_back(std::move(best[first]));
    return groups;
  }

  void adopt(std::vector<Group> groups) {
    for (Group& group : groups) {
      for (std::size_t n = 0; n < group.rules.size(); ++n) {
        RuleSchedule& rule = schedule_.rules[group.rules[n].index];
        rule.strategy = group.strategy;
        if (const auto* strips = std::get_if<StripChain>(&group.chain)) rule.body = strips->inner.bodies[n];
        explain_choice(rule);
      }
      schedule_.groups.push_back(std::move(group));
    }
  }

  // Leaves the refusals that bear on the rule, and adds one where streaming lost by its estimate.
  void explain_choice(RuleSchedule& rule) const {
    const auto is_of = [](const char* name) {
      return [name](const auto& refusal) { return refusal.first == name; };
    };
    if (rule.strategy == general && schedule_.tuning.steps != 0 &&
        std::ranges::any_of(rule.refusals, is_of(exchanges)) &&
        std::ranges::none_of(rule.refusals, is_of(streamed)))
      rule.refusals.insert(
          rule.refusals.end() - 1,
          {streamed,
           {rule.line,
            "it would be no faster, since few steps can share a pass or arithmetic is the limit"}});
    if (passes::accesses_of(schedule_.context, rule.body).is_local)
      std::erase_if(rule.refusals, is_of(exchanges));
  }

  void refuse_planes(GridId grid, const Refusal& refusal) {
    if (grids_on_planes_.erase(grid) == 0) return;
    for (RuleId rule{0}; rule.index < std::ssize(sources_.flat); ++rule.index)
      if (schedule_.rules[rule.index].in_step && grid_of(rule) == grid)
        schedule_.rules[rule.index].refusals = {{bit_planes, refusal}};
  }

  static std::set<FieldId> fields_of(const Group& group) {
    std::set<FieldId> fields;
    for (const auto& [layer, tap] : std::get<StripChain>(group.chain).inner.outputs)
      fields.insert(layer.field);
    return fields;
  }

  // Takes the grid off planes if another rule would have to write one of the group's a cell at a time.
  void check_writers(const Group& group) {
    const std::set<FieldId> fields = fields_of(group);
    for (RuleId id{0}; id.index < std::ssize(sources_.flat); ++id.index) {
      const RuleSchedule& writer = schedule_.rules[id.index];
      for (const auto& [field, access] : passes::accesses_of(schedule_.context, writer.body).fields) {
        const bool has_planes = writer.in_step && grids_on_planes_.contains(grid_of(id));
        if (!fields.contains(field) || has_planes ||
            !(access.is_linked || (access.is_stored && writer.in_step)))
          continue;
        for (const RuleId rule : group.rules)
          if (passes::accesses_of(schedule_.context, schedule_.rules[rule.index].body).fields.contains(field))
            refuse_planes(
                grid_of(rule),
                access.is_linked
                    ? Refusal{access.link_line, "this writes through a link"}
                    : Refusal{writer.line, "this changes a grid that it reads, and has no bit planes"});
      }
    }
  }

  // Nothing, if a grid has had to leave the planes.
  std::optional<std::vector<Group>> cover_with_planes(const std::unique_ptr<Strategy>& planes) {
    const std::size_t grids = grids_on_planes_.size();
    std::vector<Group> groups;
    for (const std::span<const RuleId> rules : stretches(true)) {
      std::ranges::move(cover(rules, {&planes, 1}), std::back_inserter(groups));
      for (const RuleId rule : rules)
        if (const auto& refusals = schedule_.rules[rule.index].refusals; !refusals.empty())
          refuse_planes(grid_of(rule), Refusal(refusals[0].second));
      if (grids_on_planes_.size() < grids) return std::nullopt;
    }
    for (const Group& group : groups) check_writers(group);
    return grids_on_planes_.size() < grids ? std::nullopt : std::optional(std::move(groups));
  }

  // A cell at a time is slow on planes, so all the step's foreaches over a grid take them, or none does.
  void choose_planes() {
    for (const Sequence& sequence : sequences_)
      for (const RuleId rule : sequence.rules) grids_on_planes_.insert(grid_of(rule));
    const std::unique_ptr<Strategy> planes = strips_strategy(sources_, schedule_, true);
    std::optional<std::vector<Group>> groups;
    while (!groups) groups = cover_with_planes(planes);
    for (const Group& group : *groups) on_planes_.merge(fields_of(group));
    for (const FieldId field : on_planes_) {
      schedule_.storage[field.index].kind = Storage::Kind::Planes;
      schedule_.storage[field.index].bits = planes_of(schedule_.context, field);
      if (const auto filler = sources_.fillers.find(field); filler != sources_.fillers.end())
        schedule_.rules.push_back({.body = filler->second, .line = schedule_.context.program[field].line});
    }
    adopt(std::move(*groups));
  }

  // To bound compile time, long chains lose their optional kernels, the longest chain first: first the one
  // for small grids, and then unrolling and temporal blocking.
  void keep_to_budget() {
    std::vector<Group*> groups;
    const auto chain_of = [](Group* group) -> StripChain& { return std::get<StripChain>(group->chain); };
    double code = 0;
    for (Group& group : schedule_.groups)
      if (std::holds_alternative<StripChain>(group.chain))
        code += chain_of(groups.emplace_back(&group)).policy.code;
    std::ranges::stable_sort(groups, std::greater(),
                             [&](Group* group) { return chain_of(group).policy.code; });
    for (Group* group : groups) {
      if (code <= code_budget || groups.size() == 1) return;
      StripPolicy& policy = chain_of(group).policy;
      policy.resident = false;
      policy.code -= policy.resident_code;
      code -= std::exchange(policy.resident_code, 0);
    }
    for (Group* group : groups) {
      if (code <= code_budget || groups.size() == 1) return;
      StripChain& chain = chain_of(group);
      chain.minimal_code = true;
      code -= std::exchange(chain.policy, choose_policy(schedule_.context, chain, sources_.aim)).code;
      code += chain.policy.code;
      group->seconds = chain.policy.seconds;
    }
  }

  bool try_bit_fold(RuleSchedule& rule) {
    using Kind = ir::Rule::Kind;
    if (rule.kind == Kind::Update || rule.kind == Kind::Min || rule.kind == Kind::Max) return false;
    if (!rule.body.of(rule.body.code.results[0]).depends_on_cells()) return false;
    try {
      rule.bit_fold = prepare_bit_fold(schedule_.context, rule.body, on_planes_);
    } catch (const Refusal&) {
      return false;
    }
    rule.strategy = bit_planes;
    return true;
  }

  const Sources& sources_;
  const std::vector<Sequence>& sequences_;
  Schedule schedule_;
  std::set<GridId> grids_on_planes_;
  std::set<FieldId> on_planes_;
};

}  // namespace

Schedule best_schedule(const Sources& sources, const passes::Context& context, bool only_general) {
  return Scheduler(sources, context).run(only_general);
}

}  // namespace gcac::strategy
