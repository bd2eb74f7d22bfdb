#include "compiler/passes/timers.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "compiler/passes/cases.hpp"
#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {
namespace {

constexpr double most_stages = 16;
constexpr std::int64_t most_count = 512;
// A field that fits a byte gains too little.
constexpr double least_values = 257;
constexpr std::size_t most_suppositions = 16;
// Instructions evaluated, after which no more timers are found.
constexpr std::int64_t most_effort = 8'000'000;

// The counts that each stage may have.
using Counts = std::map<std::int64_t, Range>;

void add(Counts& counts, Range stages, const Range& possible, const Range& range) {
  stages = {std::max(stages.low, possible.low), std::min(stages.high, possible.high)};
  for (std::int64_t stage = stages.low; stage <= stages.high; ++stage) {
    Range& known = counts.try_emplace(stage, range).first->second;
    known = known.joined(range);
  }
}

// The condition to decide next, on the way to settling a value.
Value open_condition(const Code& code, const std::vector<Facts>& facts, Value value) {
  const auto is_open = [&](Value one) { return facts[one.index].range.count() > 1; };
  for (Value found;;) {
    const Instruction& one = code[value];
    const auto open = std::ranges::find_if(one.operands, is_open);
    if (one.type == Type::Bool) found = value;
    // Either part of an `and` may fail, so taking it apart would double the cases.
    const bool leads_on = one.type != Type::Bool
                              ? is_arithmetic(one.op)
                              : one.op == Op::Or || one.op == Op::Not || one.op == Op::Select ||
                                    (one.op == Op::And && !std::ranges::all_of(one.operands, is_open));
    if (!leads_on || open == one.operands.end()) return found;
    value = one.op == Op::Select && !is_open(one.operands[0])
                ? one.operands[facts[one.operands[0].index].range.low != 0 ? 1 : 2]
                : *open;
  }
}

// What one rule does to a cell's stage and count.
class Move {
 public:
  // Either value may be missing, where the rule leaves that field alone.
  Move(const Context& context, const Body& body, const Timer& timer, Value stage, Value count)
      : context_(context),
        timer_(timer),
        cases_(body, {stage ? stage : count, count ? count : stage}),
        stage_(stage ? cases_.code().results[0] : Value()),
        count_(count ? cases_.code().results[1] : Value()),
        own_loads_(cases_.own_loads()) {
    cases_.in_general(context);
  }

  // Adds where the cells in this state can go.
  void follow(std::int64_t stage, std::int64_t count, Counts& counts, std::int64_t& effort_left) const {
    Case own;
    for (const Value load : own_loads_)
      if (const FieldId field = cases_.code()[load].field(); field == timer_.stage || field == timer_.counter)
        own[load] = field == timer_.stage ? stage : count;
    for (std::vector<Case> left = {own}; !left.empty(); effort_left -= cases_.code().size()) {
      Case supposed = std::move(left.back());
      left.pop_back();
      const std::vector<Facts> facts = cases_.in(context_, supposed);
      const Range stages = stage_ ? facts[stage_.index].range : Range{stage, stage};
      const bool splits = stages.count() > 1 && supposed.size() < most_suppositions && effort_left > 0;
      if (const Value condition = splits ? open_condition(cases_.code(), facts, stage_) : Value()) {
        for (const int outcome : {0, 1}) {
          supposed[condition] = outcome;
          left.push_back(supposed);
        }
        continue;
      }
      add(counts, stages, context_.fields[timer_.stage.index],
          count_ ? facts[count_.index].range : Range{count, count});
    }
  }

 private:
  const Context& context_;
  const Timer& timer_;
  CaseFacts cases_;
  Value stage_, count_;
  std::vector<Value> own_loads_;
};

// The value that a rule stores in a field, if it does. A rule's stores come last, under no condition.
Value stored(const Body& body, FieldId field) {
  for (const Instruction& store : body.code.instructions)
    if (store.op == Op::Store && store.field() == field) return store.operands[1];
  return {};
}

class TimerFinder {
 public:
  TimerFinder(Context& context, std::span<const Body> bodies) : context_(context) {
    std::set<std::int32_t> stepped;
    for (const Instruction& call : context.program.step.instructions)
      if (call.op == Op::Foreach) stepped.insert(call.target);
    for (std::int32_t n = 0; n < std::ssize(bodies); ++n) {
      (stepped.contains(n) ? step_ : init_).push_back(bodies[n]);
      for (const Instruction& write : bodies[n].code.instructions)
        if (write.op == Op::LinkWrite) linked_.insert(write.field());
    }
    for (const Body& body : init_)
      unloaded_init_.push_back(rewrite(context, body, [](Simplifier& out, Instruction one) {
        return one.op == Op::Loaded ? out.boolean(false) : out.add(std::move(one));
      }));
  }

  void run() {
    for (const Grid& grid : context_.program.grids)
      for (const FieldId counter : grid.fields)
        for (const FieldId stage : grid.fields)
          if (context_.fields[counter.index].count() >= least_values &&
              context_.fields[stage.index].count() <= most_stages && is_own_integer(counter) &&
              is_own_integer(stage))
            try_pair({counter, stage});
  }

 private:
  bool is_own_integer(FieldId id) const {
    const Field& field = context_.program[id];
    return field.shape.empty() && !is_real(field.type.computed()) && !linked_.contains(id) &&
           !context_.set_by_control.contains(id) &&
           std::ranges::any_of(step_, [&](const Body& body) { return bool(stored(body, id)); });
  }

  Range default_of(FieldId field) const { return context_.variables[context_.program[field].initial.index]; }

  void try_pair(Timer timer) {
    const Range all = context_.fields[timer.stage.index];
    const auto reach_from = [&](const Range& stages) {
      Counts counts;
      add(counts, stages, all, default_of(timer.counter));
      return close(timer, unloaded_init_, counts) && close(timer, step_, counts) ? std::optional(counts)
                                                                                 : std::nullopt;
    };
    const std::optional<Counts> least = reach_from(default_of(timer.stage));
    if (!least) return;
    // A file often gives the stages alone, so any stage may have the default count if that does no harm.
    const Counts counts = reach_from(all).value_or(*least);
    if (!narrow(timer.counter, counts)) return;
    for (const auto& [stage, range] : counts) timer.stages.push_back({stage, range.low, range.high});
    context_.timers.push_back(std::move(timer));
  }

  // Adds all that the rules can reach, in any order. Returns whether there is an end to it.
  bool close(const Timer& timer, std::span<const Body> bodies, Counts& counts) {
    std::vector<Move> moves;
    for (const Body& body : bodies) {
      effort_left_ -= body.code.size();
      if (effort_left_ < 0) return false;
      if (const Value stage = stored(body, timer.stage), count = stored(body, timer.counter); stage || count)
        moves.emplace_back(context_, body, timer, stage, count);
    }
    for (Counts followed; followed != counts;) {
      const Counts reached = counts;
      for (const auto& [stage, range] : reached) {
        if (!range.within(-most_count, most_count)) return false;
        for (std::int64_t count = range.low; count <= range.high; ++count) {
          if (const auto done = followed.find(stage); done != followed.end() && count == done->second.low)
            count = done->second.high;
          else
            for (const Move& move : moves) move.follow(stage, count, counts, effort_left_);
          if (effort_left_ < 0) return false;
        }
      }
      followed = reached;
    }
    return true;
  }

  // The stages are checked against a file only after `init`, so the range alone must hold through that.
  bool narrow(FieldId counter, const Counts& counts) {
    Range narrow = {0, 1};
    for (const auto& [stage, range] : counts) narrow = narrow.joined(range);
    const Range wide = std::exchange(context_.fields[counter.index], narrow);
    const bool holds =
        narrow != wide && narrow.within(wide) && std::ranges::all_of(init_, [&](const Body& body) {
          const Value count = stored(body, counter);
          return !count || CaseFacts(body, {count}).in_general(context_).back().range.within(narrow);
        });
    if (!holds) context_.fields[counter.index] = wide;
    return holds;
  }

  Context& context_;
  std::vector<Body> init_, step_;
  std::vector<Body> unloaded_init_;  // A run that loads a file checks its timers.
  std::set<FieldId> linked_;
  std::int64_t effort_left_ = most_effort;
};

}  // namespace

void infer_timers(Context& context, std::span<const Body> bodies) { TimerFinder(context, bodies).run(); }

}  // namespace gcac::passes
