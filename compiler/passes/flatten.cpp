#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "compiler/passes/loops.hpp"
#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {
namespace {

// A longer array stays in memory, since each use of a computed index costs a selection an element.
constexpr std::int64_t max_promoted_length = 32;
// Where loops stay: the longest array in registers whatever its indices, and with constant ones.
constexpr std::int64_t max_selected_in_loop = 4, max_constantly_indexed = 128;
constexpr std::int64_t max_unrolled_trips = 256;
constexpr std::int64_t max_unrolled_instructions = 40000;
// Once a rule's loops have made this many instructions in all, its later ones stay loops.
constexpr std::int64_t max_unrolled_in_rule = 100000;
// A loop whose end is not known is unrolled, with a test in each trip, if it cannot be longer than this.
constexpr std::int64_t max_guarded_trips = 16;

// Gives each field that the rule assigns a variable, which is loaded first and stored last. An own
// assignment is then an ordinary one.
Code with_stores_last(Context& context, const ir::Rule& rule) {
  std::map<FieldId, VariableId> drafts;
  for (const Instruction& instruction : rule.body.instructions)
    if (instruction.op == Op::Store && !drafts.contains(instruction.field())) {
      const Field& field = context.program[instruction.field()];
      drafts[instruction.field()] = context.add_variable(
          {"new_" + field.name, Variable::Kind::Local, field.type.in_variable(), field.shape});
    }
  ir::Builder out(context.program);
  const auto for_each_element = [&](const auto& copy) {
    out.line = rule.line;
    for (const auto& [field, draft] : drafts) {
      copy(field, draft,
           out.add(Op::Loop, {out.integer(0), out.integer(context.program[field].length() - 1)}));
      out.add(Op::End);
    }
  };
  const auto own = [&](int axis) { return out.add(Op::Coordinate, {}, -1, axis); };
  for_each_element([&](FieldId field, VariableId draft, Value element) {
    out.add(Op::Set, {element, out.add(Op::Load, {element, own(0), own(1), own(2)}, field.index)},
            draft.index);
  });
  const std::int32_t start = out.code().size();
  for (Instruction instruction : rule.body.instructions) {
    for (Value& operand : instruction.operands) operand.index += start;
    if (instruction.op == Op::Store) {
      instruction.target = drafts[instruction.field()].index;
      instruction.op = Op::Set;
    }
    out.add(std::move(instruction));
  }
  for_each_element([&](FieldId field, VariableId draft, Value element) {
    out.add(Op::Store, {element, out.add(Op::Get, {element}, draft.index)}, field.index);
  });
  std::vector<Value> results = rule.body.results;
  for (Value& result : results) result.index += start;
  return out.finish(results);
}

// What a body keeps of the loops and the local arrays of a rule.
struct Kept {
  std::set<Value> loops;  // Others stay too if they are beyond the limits above.
  std::function<bool(VariableId)> array;
  std::int64_t most_trips = max_unrolled_trips;
};

class Flattener {
 public:
  Flattener(Context& context, GridId grid, const Code& code, const Kept& kept)
      : context_(context),
        program_(context.program),
        code_(code),
        kept_(kept),
        out_(context, grid),
        moved_(code.size()),
        ends_(region_ends(code)) {
    for (std::int32_t at = 0; at < code.size(); ++at)
      if (const Instruction& access = code.instructions[at]; access.op == Op::Get || access.op == Op::Set)
        mentions_.try_emplace(access.variable(), at, at).first->second.second = at;
  }

  Body run() {
    regions_.push_back({out_.boolean(true)});
    walk(0, code_.size());
    std::vector<Value> results = code_.results;
    for (Value& result : results) result = moved_[result.index];
    return out_.finish(results);
  }

 private:
  using Slot = std::pair<VariableId, std::int64_t>;
  using Values = std::map<Slot, Value>;
  using Carried = std::map<Slot, VariableId>;  // Each in a variable of the loop's own.

  // A Block or a Loop.
  struct Region {
    Value path;                                   // The conditions of the Ifs that are open inside it.
    std::vector<std::pair<Value, Values>> exits;  // In order: the first whose condition holds was taken.
    bool stays = false;                           // A loop that is not unrolled.
    Carried carried;
  };

  // Returns whether control can reach the end.
  bool walk(std::int32_t begin, std::int32_t end) {
    for (std::int32_t at = begin; at < end; ++at) {
      Instruction instruction = code_.instructions[at];
      for (Value& operand : instruction.operands) operand = moved_[operand.index];
      out_.set_line(instruction.line);
      switch (instruction.op) {
        case Op::If:
          if (!branch(at, instruction.operands[0])) return false;
          at = ends_[at];
          if (code_.instructions[at].op == Op::Else) at = ends_[at];
          break;
        case Op::Block:
          regions_.push_back({out_.boolean(true)});
          close_region(walk(at + 1, ends_[at]));
          at = ends_[at];
          break;
        case Op::Loop:
          loop(at, instruction.operands[0], instruction.operands[1]);
          at = ends_[at];
          break;
        case Op::Exit: leave(out_.boolean(true)); return false;
        case Op::Get: moved_[at] = get(instruction, at); break;
        case Op::Set: set(instruction); break;
        case Op::LinkWrite: guarded([&] { out_.add(instruction); }); break;
        case Op::Call: instruction.operands[0] = reached(); [[fallthrough]];
        default: moved_[at] = out_.add(std::move(instruction));
      }
    }
    return true;
  }

  bool is_promoted(VariableId id) const {
    return program_[id].kind == Variable::Kind::Local && (program_[id].shape.empty() || !kept_.array(id));
  }

  Value current(const Slot& slot) {
    const auto found = values_.find(slot);
    return found != values_.end() ? found->second : out_.constant(program_[slot.first].type.computed(), 0);
  }

  Value get(const Instruction& instruction, std::int32_t at) {
    const VariableId id = instruction.variable();
    if (!is_promoted(id)) return out_.add(instruction);
    const Value index = instruction.operands[0];
    const auto [first, last] = elements_at(id, index);
    Value value = current({id, last});
    for (std::int64_t element = last - 1; element >= first; --element)
      value = out_.select(out_.add(Op::Equal, {index, out_.integer(element)}), current({id, element}), value);
    out_.name(value, instruction.name.empty() ? program_[id].name : instruction.name);
    // Forgetting dead variables keeps the cost of a branch in proportion to what is live across it.
    if (mentions_[id].second == at && mentions_[id].first > innermost_loop_) forget(id);
    return value;
  }

  void set(const Instruction& instruction) {
    const VariableId id = instruction.variable();
    if (!is_promoted(id)) return guarded([&] { out_.add(instruction); });
    const Value index = instruction.operands[0];
    const auto [first, last] = elements_at(id, index);
    for (std::int64_t element = first; element <= last; ++element) {
      const Value chosen =
          first == last ? out_.boolean(true) : out_.add(Op::Equal, {index, out_.integer(element)});
      values_[{id, element}] = out_.select(chosen, instruction.operands[1], current({id, element}));
    }
  }

  std::pair<std::int64_t, std::int64_t> elements_at(VariableId id, Value index) const {
    const Range range = out_.of(index).range;
    const std::int64_t last = program_[id].length() - 1;
    return {std::clamp<std::int64_t>(range.low, 0, last), std::clamp<std::int64_t>(range.high, 0, last)};
  }

  void forget(VariableId id) {
    values_.erase(values_.lower_bound({id, 0}), values_.lower_bound({{id.index + 1}, 0}));
  }

  // `values_` becomes `chosen` where the condition holds. A variable that one side never set is not read
  // there.
  void merge(Value condition, const Values& chosen) {
    for (const auto& [slot, value] : chosen) {
      const auto [entry, is_new] = values_.try_emplace(slot, value);
      if (!is_new) entry->second = out_.select(condition, value, entry->second);
    }
  }

  bool branch(std::int32_t at, Value condition) {
    const std::int32_t middle = ends_[at];
    const std::int32_t end = code_.instructions[middle].op == Op::Else ? ends_[middle] : middle;
    if (const auto known = out_.constant_value(condition))
      return *known ? walk(at + 1, middle) : walk(middle + 1, end);
    const Value outer = regions_.back().path;
    Values other = values_;
    regions_.back().path = out_.add(Op::And, {outer, condition});
    const bool then_continues = walk(at + 1, middle);
    std::swap(values_, other);
    regions_.back().path = out_.add(Op::And, {outer, out_.add(Op::Not, {condition})});
    const bool else_continues = walk(middle + 1, end);
    regions_.back().path = outer;
    out_.set_line(code_.instructions[at].line);
    if (!else_continues)
      values_ = std::move(other);
    else if (then_continues)
      merge(condition, other);
    return then_continues || else_continues;
  }

  // Whether a cell that is in this trip of the innermost loop that stays comes as far as here.
  Value reached() {
    Value condition = out_.boolean(true);
    for (const auto& region : std::views::reverse(regions_)) {
      condition = out_.add(Op::And, {condition, region.path});
      for (const auto& exit : region.exits)
        condition = out_.add(Op::And, {condition, out_.add(Op::Not, {exit.first})});
      if (region.stays) break;
    }
    return condition;
  }

  // Carries out an effect only in the cells that reach it.
  void guarded(const std::function<void()>& effect) {
    const Value condition = reached();
    const auto known = out_.constant_value(condition);
    if (known == 0) return;
    if (!known) out_.add(Op::If, {condition});
    effect();
    if (!known) out_.add(Op::End);
  }

  void leave(Value condition) {
    Region& region = regions_.back();
    if (!region.stays) {
      region.exits.emplace_back(out_.add(Op::And, {region.path, condition}), values_);
      return;
    }
    guarded([&] {
      spill(region.carried);
      out_.add(Op::Exit);
    });
  }

  void close_region(bool reaches_end) {
    std::vector<std::pair<Value, Values>> exits = std::move(regions_.back().exits);
    regions_.pop_back();
    if (!reaches_end) {
      values_ = std::move(exits.back().second);
      exits.pop_back();
    }
    for (auto& [condition, values] : std::views::reverse(exits)) merge(condition, values);
  }

  void loop(std::int32_t at, Value first, Value last) {
    const std::int32_t outer_loop = std::exchange(innermost_loop_, at);
    const auto start = out_.constant_value(first);
    const std::int64_t end = out_.of(last).range.high;
    const double trips = start && end < *start ? 0 : Range{start.value_or(Range().low), end}.count();
    const std::int64_t limit = out_.constant_value(last) ? kept_.most_trips : max_guarded_trips;
    const bool is_small = trips <= 1 || (unrolled_ <= max_unrolled_in_rule &&
                                         trips * copies_ * (ends_[at] - at) <= max_unrolled_instructions);
    if (start && trips <= double(limit) && is_small && (trips <= 1 || !kept_.loops.contains({at})))
      unroll(at, *start, std::int64_t(trips), last);
    else
      keep_loop(at, first, last);
    innermost_loop_ = outer_loop;
  }

  void unroll(std::int32_t at, std::int64_t first, std::int64_t trips, Value last) {
    const double outer_copies = std::exchange(copies_, copies_ * double(trips));
    regions_.push_back({out_.boolean(true)});
    bool continues = true;
    for (std::int64_t trip = 0; trip < trips && continues; ++trip) {
      moved_[at] = out_.integer(first + trip);
      const Value is_over = out_.add(Op::Less, {last, moved_[at]});
      if (out_.constant_value(is_over) != 0) leave(is_over);
      continues = walk(at + 1, ends_[at]);
      unrolled_ += ends_[at] - at;
    }
    close_region(continues);
    copies_ = outer_copies;
  }

  // The variables that the loop sets and that outlive a trip go through memory.
  void keep_loop(std::int32_t at, Value first, Value last) {
    std::set<VariableId> assigned;
    for (std::int32_t inner = at; inner < ends_[at]; ++inner)
      if (const Instruction& one = code_.instructions[inner];
          one.op == Op::Set && is_promoted(one.variable()))
        assigned.insert(one.variable());
    Carried carried;
    for (const VariableId id : assigned)
      if (mentions_[id].first < at || mentions_[id].second > ends_[at])
        for (std::int64_t element = 0; element < program_[id].length(); ++element)
          carried[{id, element}] =
              context_.add_variable({program_[id].name, Variable::Kind::Local, program_[id].type});
    spill(carried);
    const Values before = values_;
    guarded([&] {
      moved_[at] = out_.add({Op::Loop, Type::Int, -1, 0, {first, last}, 0, code_.instructions[at].name});
      regions_.push_back({out_.boolean(true), {}, true, carried});
      reload(carried);
      if (walk(at + 1, ends_[at])) spill(carried);
      regions_.pop_back();
      out_.add(Op::End);
    });
    values_ = before;
    reload(carried);
  }

  void spill(const Carried& carried) {
    for (const auto& [slot, variable] : carried)
      out_.add(Op::Set, {out_.integer(0), current(slot)}, variable.index);
  }

  void reload(const Carried& carried) {
    for (const auto& [slot, variable] : carried)
      values_[slot] = out_.add(Op::Get, {out_.integer(0)}, variable.index);
  }

  Context& context_;
  const Program& program_;
  const Code& code_;
  const Kept& kept_;
  Simplifier out_;
  std::vector<Value> moved_;
  std::vector<std::int32_t> ends_;                                        // The Else or End of each region.
  std::map<VariableId, std::pair<std::int32_t, std::int32_t>> mentions_;  // The first and the last.
  Values values_;
  std::vector<Region> regions_;
  std::int32_t innermost_loop_ = -1;
  double copies_ = 1;
  std::int64_t unrolled_ = 0;
};

// The arrays of a body that are better in memory, given that it has all but the shortest there.
std::set<VariableId> arrays_for_memory(const Context& context, const Body& body) {
  std::set<VariableId> arrays;
  const std::vector<double> trips = trip_counts(body);
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    const Instruction& access = body[at];
    if (access.op != Op::Get && access.op != Op::Set) continue;
    const std::int64_t longest = body[access.operands[0]].op == Op::Constant ? max_constantly_indexed
                                 : trips[at.index] > 1                       ? max_selected_in_loop
                                                                             : max_promoted_length;
    if (context.program[access.variable()].length() > longest) arrays.insert(access.variable());
  }
  return arrays;
}

}  // namespace

Body flatten(Context& context, const ir::Rule& rule) {
  return flatten_up_to(context, rule, max_unrolled_trips);
}

Body flatten_up_to(Context& context, const ir::Rule& rule, std::int64_t most_trips) {
  const Code code = with_stores_last(context, rule);
  const Kept kept = {
      {}, [&](VariableId id) { return context.program[id].length() > max_promoted_length; }, most_trips};
  return Flattener(context, rule.grid, code, kept).run();
}

Body flatten_short_loops(Context& context, const ir::Rule& rule, const Cost& cost) {
  const Code code = with_stores_last(context, rule);
  Kept kept = {long_loops(context, rule.grid, code, cost)};
  // A first try shows which indices become constants.
  bool has_arrays = false;
  kept.array = [&](VariableId id) {
    const bool is_long = context.program[id].length() > max_selected_in_loop;
    has_arrays |= is_long;
    return is_long;
  };
  Body body = Flattener(context, rule.grid, code, kept).run();
  if (!has_arrays) return body;
  const std::set<VariableId> arrays = arrays_for_memory(context, body);
  kept.array = [&](VariableId id) {
    return arrays.contains(id) || context.program[id].length() > max_constantly_indexed;
  };
  return Flattener(context, rule.grid, code, kept).run();
}

}  // namespace gcac::passes
