#include "compiler/strategy/choice.hpp"

#include <algorithm>
#include <utility>

#include "compiler/passes/hidden.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/simplifier.hpp"

namespace gcac::strategy {
namespace {

// Streaming values has to promise this much over the general strategy.
constexpr double least_gain = 1.25;
constexpr std::size_t longest_chain = 8;
// Instructions of all strips together. NVRTC takes about a second for 1,500.
constexpr double code_budget = 10000;

// Drops the assignments of fields that the rule leaves as they are.
passes::Body without_idle_stores(const passes::Context& context, const passes::Body& body) {
  std::set<FieldId> changed;
  for (const Instruction& store : body.code.instructions) {
    if (store.op != Op::Store) continue;
    const Instruction &element = body[store.operands[0]], &value = body[store.operands[1]];
    const bool is_idle = element.op == Op::Constant && value.op == Op::LoadNear &&
                         value.target == store.target && value.immediate == element.immediate &&
                         body.offset(value) == Coordinates();
    if (!is_idle) changed.insert(store.field());
  }
  return passes::rewrite(context, body, [&](passes::Simplifier& out, Instruction instruction) {
    return instruction.op == Op::Store && !changed.contains(instruction.field())
               ? Value()
               : out.add(std::move(instruction));
  });
}

// The foreaches of the step, in groups over one grid that always run whole, with no look at a grid between.
std::vector<std::vector<RuleId>> sequences_of(const ir::Unit& unit) {
  std::vector<std::vector<RuleId>> sequences(1);
  const auto cut = [&] {
    if (!sequences.back().empty()) sequences.emplace_back();
  };
  // A region with neither a foreach nor a way out of the step is only arithmetic.
  std::vector<bool> has_foreach = {false};
  for (const Instruction& instruction : unit.program.step.instructions) {
    const Op op = instruction.op;
    if (op == Op::If || op == Op::Loop || op == Op::Block) has_foreach.push_back(false);
    if (op == Op::Fold || op == Op::Load || op == Op::Stop || op == Op::Exit) cut();
    if (op == Op::Foreach) {
      const bool is_first_inside = has_foreach.size() > 1 && !has_foreach.back();
      if (is_first_inside || sequences.back().size() == longest_chain ||
          (!sequences.back().empty() && unit[sequences.back()[0]].grid != unit[instruction.rule()].grid))
        cut();
      sequences.back().push_back(instruction.rule());
      std::fill(has_foreach.begin(), has_foreach.end(), true);
    }
    if ((op == Op::Else || op == Op::End) && has_foreach.back()) cut();
    if (op == Op::End) has_foreach.pop_back();
  }
  if (sequences.back().empty()) sequences.pop_back();
  return sequences;
}

// What every choice for a unit starts from.
struct Bodies {
  std::vector<passes::Body> flat;
  std::map<RuleId, passes::Body> for_planes;  // Where hidden fields take the place of some terms.
  std::map<FieldId, passes::Body> fillers;
};

class Chooser {
 public:
  Chooser(const ir::Unit& unit, Target target, const passes::Context& context, const Bodies& bodies)
      : unit_(unit), target_(target), bodies_(bodies), sequences_(sequences_of(unit)), choice_{context} {
    for (const passes::Body& body : bodies.flat) {
      const ir::Rule& rule = unit.rules[choice_.rules.size()];
      choice_.rules.push_back({without_idle_stores(context, body), rule.kind, rule.line});
      ir::verify(context.program, choice_.rules.back().body.code);
    }
    for (const auto& sequence : sequences_)
      for (const RuleId rule : sequence) choice_.rules[rule.index].in_step = true;
    // A hidden field takes no memory unless it gets planes.
    for (std::size_t field = 0; field < context.fields.size(); ++field)
      choice_.storage.push_back({context.uniform_fields[field] || field >= unit.program.fields.size()
                                     ? Storage::Kind::Uniform
                                     : Storage::Kind::Array,
                                 0, context.fields[field].low, context.fields[field].high});
  }

  // For the rules that have no other strategy.
  Choice general() && {
    for (RuleChoice& rule : choice_.rules) {
      if (!rule.in_step || rule.strategy != strategy::general) continue;
      // A table would keep a CPU's compiler from using vectors.
      if (target_ == Target::Cuda)
        rule.body =
            passes::look_up(choice_.context, rule.body, [](const Instruction& one) { return cost_of(one); });
      if (passes::Body body = passes::tabulate_functions(choice_.context, rule.body);
          cost_of(body) < cost_of(rule.body))
        rule.body = std::move(body);
      if (target_ == Target::Cuda) rule.on_bytes = pack_bytes(choice_.context, rule.body);
    }
    return std::move(choice_);
  }

  Choice fastest() && {
    for (GridId grid{0}; grid.index < std::ssize(unit_.program.grids); ++grid.index) {
      if (try_bit_planes(grid) || target_ != Target::Cuda) continue;
      for (const auto& sequence : sequences_)
        if (unit_[sequence[0]].grid == grid) try_values(sequence);
    }
    keep_to_budget();
    for (std::size_t rule = 0; rule < unit_.rules.size(); ++rule)
      try_bit_fold(unit_.rules[rule], choice_.rules[rule]);
    return std::move(*this).general();
  }

 private:
  passes::Body body_for_planes(RuleId rule) const {
    const auto found = bodies_.for_planes.find(rule);
    return found == bodies_.for_planes.end() ? choice_.rules[rule.index].body
                                             : without_idle_stores(choice_.context, found->second);
  }

  // As one chain if that fits, and otherwise one for each rule.
  std::vector<StripChain> chains_of(const std::vector<RuleId>& sequence, bool as_bits) const {
    std::vector<StripRule> rules;
    rules.reserve(sequence.size());
    for (const RuleId rule : sequence)
      rules.push_back(prepare_strips(
          choice_.context, rule, as_bits ? body_for_planes(rule) : choice_.rules[rule.index].body, as_bits));
    try {
      return {make_strip_chain(choice_.context, rules, as_bits, target_)};
    } catch (const Refusal&) {
      if (rules.size() == 1) throw;
    }
    std::vector<StripChain> chains;
    chains.reserve(rules.size());
    for (const StripRule& rule : rules)
      chains.push_back(make_strip_chain(choice_.context, {&rule, 1}, as_bits, target_));
    return chains;
  }

  void adopt(StripChain chain) {
    for (const RuleId rule : chain.rules) {
      choice_.rules[rule.index].strategy = chain.as_bits ? bit_planes : streamed;
      if (chain.as_bits) choice_.rules[rule.index].body = body_for_planes(rule);
    }
    choice_.strip_chains.push_back(std::move(chain));
  }

  // A cell at a time is slow on planes, so all the step's foreaches over the grid take them, or none does.
  bool try_bit_planes(GridId grid) {
    std::vector<StripChain> chains;
    std::set<FieldId> fields;
    try {
      for (const auto& sequence : sequences_)
        if (unit_[sequence[0]].grid == grid)
          std::ranges::move(chains_of(sequence, true), std::back_inserter(chains));
      for (const StripChain& chain : chains)
        for (const auto& [layer, tap] : chain.inner.outputs) fields.insert(layer.field);
      for (const RuleChoice& rule : choice_.rules)
        for (const Instruction& write : rule.body.code.instructions)
          if (write.op == Op::LinkWrite && fields.contains(write.field()))
            throw Refusal{write.line, "this writes through a link"};
    } catch (const Refusal& refusal) {
      for (RuleChoice& rule : choice_.rules)
        if (rule.in_step && rule.body.grid == grid) rule.refusals.emplace_back(bit_planes, refusal);
      return false;
    }
    for (const FieldId field : fields) {
      choice_.storage[field.index].kind = Storage::Kind::Planes;
      choice_.storage[field.index].bits = planes_of(choice_.context, field);
      on_planes_.insert(field);
      if (const auto filler = bodies_.fillers.find(field); filler != bodies_.fillers.end())
        choice_.rules.push_back({.body = filler->second, .line = choice_.context.program[field].line});
    }
    for (StripChain& chain : chains) adopt(std::move(chain));
    return true;
  }

  void try_values(const std::vector<RuleId>& sequence) {
    RuleChoice& rule = choice_.rules[sequence[0].index];
    try {
      std::vector<StripChain> chains = chains_of(sequence, false);
      for (const StripChain& chain : chains)
        if (chain.tuning.gain < least_gain)
          throw Refusal{unit_[chain.rules[0]].line,
                        "too few steps fit in registers, or arithmetic is the limit already"};
      for (StripChain& chain : chains) adopt(std::move(chain));
      return;
    } catch (const Refusal& refusal) {
      if (sequence.size() == 1) rule.refusals.emplace_back(streamed, refusal);
    }
    if (sequence.size() > 1) {
      for (const RuleId one : sequence) try_values({one});
      return;
    }
    try {
      choice_.exchange_chains.push_back(make_exchange_chain(choice_.context, sequence[0], rule.body));
      rule.strategy = exchanges;
    } catch (const Refusal& refusal) {
      rule.refusals.emplace_back(exchanges, refusal);
    }
  }

  // A step of many long chains gives up speed, longest chain first, so as to compile in a bounded time.
  void keep_to_budget() {
    std::vector<StripChain*> chains;
    double code = 0;
    for (StripChain& chain : choice_.strip_chains) {
      chains.push_back(&chain);
      code += chain.tuning.code;
    }
    std::ranges::stable_sort(chains, std::greater(),
                             [](const StripChain* chain) { return chain->tuning.code; });
    for (StripChain* chain : chains) {
      if (code <= code_budget || chains.size() == 1) return;
      chain->is_lean = true;
      code -= std::exchange(chain->tuning, tune(choice_.context, *chain, target_)).code;
      code += chain->tuning.code;
    }
  }

  void try_bit_fold(const ir::Rule& rule, RuleChoice& choice) const {
    using Kind = ir::Rule::Kind;
    if (rule.kind != Kind::Sum && rule.kind != Kind::Any && rule.kind != Kind::All) return;
    if (!choice.body.of(choice.body.code.results[0]).depends_on_cells()) return;
    try {
      choice.bit_fold = prepare_bit_fold(choice_.context, choice.body, on_planes_);
      choice.strategy = bit_planes;
    } catch (const Refusal&) {
      return;
    }
  }

  const ir::Unit& unit_;
  Target target_;
  const Bodies& bodies_;
  std::vector<std::vector<RuleId>> sequences_;
  Choice choice_;
  std::set<FieldId> on_planes_;
};

std::vector<std::string> strategies_of(const Choice& choice) {
  std::vector<std::string> names;
  names.reserve(choice.rules.size());
  for (const RuleChoice& rule : choice.rules) names.push_back(rule.strategy);
  return names;
}

// Whether what was inferred makes the step any cheaper.
bool pays(const Choice& inferred, const Choice& declared) {
  for (std::size_t field = 0; field < declared.storage.size(); ++field) {
    const Storage &a = inferred.storage[field], &b = declared.storage[field];
    if (a.kind != b.kind || a.bits != b.bits) return true;
  }
  return strategies_of(inferred) != strategies_of(declared);
}

}  // namespace

std::vector<Choice> choose(const ir::Unit& unit, Target target, bool only_general) {
  passes::Context context(unit.program);
  Bodies bodies;
  for (const ir::Rule& rule : unit.rules) bodies.flat.push_back(passes::flatten(context, rule));
  if (only_general) return {Chooser(unit, target, context, bodies).general()};
  passes::HiddenFields hidden(context);
  for (const auto& sequence : sequences_of(unit))
    for (const RuleId rule : sequence)
      if (auto body = hidden.take_terms_of(bodies.flat[rule.index]))
        bodies.for_planes[rule] = std::move(*body);
  bodies.fillers = std::move(hidden.fillers);
  std::vector<Choice> choices = {Chooser(unit, target, context, bodies).fastest()};
  if (!passes::infer_invariants(context, bodies.flat)) return choices;
  Choice inferred = Chooser(unit, target, context, bodies).fastest();
  if (pays(inferred, choices[0])) choices.insert(choices.begin(), std::move(inferred));
  return choices;
}

}  // namespace gcac::strategy
