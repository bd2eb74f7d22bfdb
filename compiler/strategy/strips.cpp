#include "compiler/strategy/strips.hpp"

#include <algorithm>
#include <functional>

#include "compiler/strategy/strategy.hpp"
#include "compiler/strategy/strip_limits.hpp"

namespace gcac::strategy {
namespace {

using passes::Body;
using passes::Context;
using Fill = StencilBuilder::Fill;
using Fills = StencilBuilder::Fills;

constexpr int max_layers = 48;
constexpr std::size_t longest_chain = 8, most_observations = 6;

struct StripRule {
  StripForm inner;  // Right wherever no link is turned back.
  // Makes the form that turns links back along the last axis too, if that is another. Throws Refusal.
  std::function<StripForm()> reflected;
  bool turns_links_back = false;
  bool is_symmetric = true;  // As for a StripChain.
};

int words_of(Type type, const passes::Range& range) {
  return type == Type::F64 || (type == Type::Int && !range.fits_i32()) ? 2 : 1;
}

// Puts a rule's gates into the stencil, with the leaves that are computed from some of them.
class GateCopier {
 public:
  GateCopier(StencilBuilder& builder, const BitRule& rule)
      : builder_(builder), rule_(rule), network_(rule.circuit.network), newest_leaf_(network_.size(), -1) {
    for (logic::NodeId id = 1; id < network_.size(); ++id) {
      if (network_[id].is_input()) newest_leaf_[id] = int(network_[id].input);
      for (const logic::NodeId fanin : network_[id].used_fanins())
        newest_leaf_[id] = std::max(newest_leaf_[id], newest_leaf_[fanin]);
    }
  }

  void run() {
    for (const auto& [layer, output] : rule_.stores)
      builder_.write(layer, tap_of(rule_.circuit.outputs[output], int(rule_.leaves.size())));
    std::vector<Tap> bits;
    bits.reserve(rule_.result.size());
    for (const int output : rule_.result)
      bits.push_back(tap_of(rule_.circuit.outputs[output], int(rule_.leaves.size())));
    if (!bits.empty()) builder_.add_term(std::move(bits));
  }

 private:
  // What a leaf is computed from depends only on the leaves before it, but optimisation may have wired it to
  // a later one that cancels out. That would be a cycle, so leaves from `limit` on are taken as zero.
  Tap tap_of(logic::Signal signal, int limit) {
    const std::pair key(signal.node(), std::min(limit, newest_leaf_[signal.node()] + 1));
    if (!taps_.contains(key)) taps_[key] = copy(network_[signal.node()], limit);
    Tap tap = taps_[key];
    tap.inverted ^= signal.complemented();
    return tap;
  }

  Tap copy(const logic::Node& node, int limit) {
    if (node.is_input() && int(node.input) < limit) return copy_leaf(int(node.input));
    if (!node.is_gate()) return builder_.add({Node::Kind::Zero});
    std::vector<Tap> operands;
    for (const logic::NodeId fanin : node.used_fanins())
      operands.push_back(tap_of(logic::Signal(fanin), limit));
    return builder_.gate(node.table, operands);
  }

  Tap copy_leaf(int index) {
    const Leaf& leaf = rule_.leaves[index];
    const auto output = [&](std::size_t n) { return rule_.circuit.outputs[leaf.outputs[n]]; };
    if (leaf.kind == Leaf::Kind::Plane) return builder_.read(leaf.layer, 1);
    if (leaf.kind == Leaf::Kind::Shifted) return tap_of(output(0), index).moved(leaf.offset, builder_.rank());
    if (leaf.kind == Leaf::Kind::Term) return builder_.term(leaf.value, leaf.index);
    Node draw{.kind = leaf.kind == Leaf::Kind::Digit ? Node::Kind::Digit : Node::Kind::Chance,
              .value = leaf.value,
              .index = leaf.index,
              .is_of_one_colour = leaf.is_of_one_colour};
    for (std::size_t n = 0; n < leaf.outputs.size(); ++n) {
      if (output(n) == logic::false_signal) continue;
      draw.operands.push_back(tap_of(output(n), index));
      draw.thresholds.push_back(leaf.thresholds[n]);
    }
    return builder_.add(draw.kind == Node::Kind::Chance && draw.operands.empty() ? Node() : draw);
  }

  StencilBuilder& builder_;
  const BitRule& rule_;
  const logic::Network& network_;
  std::vector<int> newest_leaf_;  // That each node is wired to.
  std::map<std::pair<logic::NodeId, int>, Tap> taps_;
};

void add_operations(const Context& context, StencilBuilder& builder, const Body& body) {
  std::vector<Tap> taps(body.code.size());
  const auto words = [&](Value value) { return words_of(body[value].type, body.of(value).range); };
  const auto is_term = [&](Value value) {
    const std::uint8_t depends = body.of(value).depends;
    return depends == passes::OnX || (depends & (passes::OnX | passes::OnCells)) == 0;
  };
  const auto tap_of = [&](Value value) {
    return is_term(value) ? builder.term(value, 0, words(value)) : taps[value.index];
  };
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    const Instruction& instruction = body[at];
    if (is_term(at)) continue;
    if (instruction.op == Op::LoadNear) {
      taps[at.index] = builder.read({instruction.field(), int(instruction.immediate)}, words(at))
                           .moved(body.offset(instruction), builder.rank());
    } else if (instruction.op == Op::Shifted) {
      taps[at.index] = tap_of(instruction.operands[3]).moved(body.offset(instruction), builder.rank());
    } else if (instruction.op == Op::Store) {
      if (!context.uniform_fields[instruction.target])
        builder.write({instruction.field(), int(body[instruction.operands[0]].immediate)},
                      tap_of(instruction.operands[1]));
    } else {
      const bool draws = is_draw(instruction.op);
      Node node{.kind = draws ? Node::Kind::Draw : Node::Kind::Operation, .value = at, .words = words(at)};
      for (const Value operand : instruction.operands)
        if (!body.of(operand).is_uniform()) node.operands.push_back(tap_of(operand));
      taps[at.index] = builder.add(std::move(node));
    }
  }
  for (const Value term : body.code.results) builder.add_term({tap_of(term)});
}

// The grid of one of the rules, whose boundaries are those of all along the axes where they have neighbours.
GridId common_grid(const Context& context, std::span<const StripRule> rules) {
  for (const StripRule& candidate : rules) {
    const GridId grid = candidate.inner.body.grid;
    const auto agrees = [&](const StripRule& rule) {
      const Coordinates reach = passes::accesses_of(context, rule.inner.body).reach;
      for (int axis = 0; axis < 3; ++axis)
        if (reach[axis] > 0 &&
            context.program[rule.inner.body.grid].boundaries[axis] != context.program[grid].boundaries[axis])
          return false;
      return true;
    };
    if (std::ranges::all_of(rules, agrees)) return grid;
  }
  throw Refusal{0, "their grids have different boundaries"};
}

class ChainMaker {
 public:
  ChainMaker(const Context& context, std::span<const StripRule> rules, StripChain chain, const Aim& aim)
      : context_(context), rules_(rules), aim_(aim), chain_(std::move(chain)) {
    chain_.grid = common_grid(context, rules);
    const Code& code = rules[0].inner.body.code;
    line_ = code.instructions.empty() ? 0 : code.instructions.back().line;
    for (const StripRule& rule : rules) add(rule);
    if (std::ssize(layers_) > max_layers) throw Refusal{line_, "the cell has too much state for registers"};
    if (chain_.written.empty()) throw Refusal{line_, "it changes no cell"};
    chain_.inner = stencil({}, &StripRule::inner);
  }

  StripChain with_ghosts() const {
    StripChain chain = chain_;
    const Grid& grid = context_.program[chain.grid];
    Fills fills = fixed_fills();
    for (int axis = 0; axis < std::max(grid.rank - 1, 1); ++axis) {
      if (!turns_back(grid.boundaries[axis])) continue;
      const auto can_clamp = [&](const StripRule& rule) {
        return passes::accesses_of(context_, rule.inner.body).reach[axis] <=
               (grid.boundaries[axis] == Boundary::Clamp ? longest_shared_shift : 1);
      };
      chain.clamps[axis] = !chain.as_bits && std::ranges::all_of(rules_, can_clamp);
      fills[axis] = axis == 0 && chain.clamps[0] ? Fill::Clamp : Fill::Ghosts;
    }
    chain.border =
        stencil(fills, [](const StripRule& rule) { return rule.reflected ? rule.reflected() : rule.inner; });
    const bool has_selections =
        std::ranges::any_of(rules_, [](const StripRule& rule) { return bool(rule.reflected); });
    if (chain.clamps[1]) fills[1] = Fill::Clamp;
    if (aim_.target == Target::Cuda && (has_selections || chain.clamps[1]))
      chain.side = stencil(fills, &StripRule::inner);
    return with_policy(std::move(chain));
  }

  // To apply `clamp` or `mirror` in the loads is nearly free. Ghost cells cost more, but allow any rule
  // several steps a pass.
  StripChain with_either() const {
    StripChain chain = chain_;
    chain.border = stencil(fixed_fills(), &StripRule::inner);
    StripChain reflecting = chain;
    reflecting.reflects_loads = true;
    reflecting.is_symmetric = rules_[0].is_symmetric;
    reflecting.clamps[0] =
        turns_back(context_.program[chain.grid].boundaries[0]) && chain.border.shifts_once();
    reflecting = with_policy(std::move(reflecting));
    if (reflecting.policy.depth > 1) return reflecting;
    try {
      if (with_policy(chain).policy.depth > 1)
        if (StripChain deeper = with_ghosts();
            deeper.policy.depth > 1 && deeper.policy.seconds < reflecting.policy.seconds)
          return deeper;
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): the other way is left
    }
    return reflecting;
  }

 private:
  Fills fixed_fills() const {
    const Grid& grid = context_.program[chain_.grid];
    Fills fills = {};
    for (int axis = 0; axis < grid.rank; ++axis)
      if (grid.boundaries[axis] == Boundary::Fixed) fills[axis] = Fill::Default;
    return fills;
  }

  void add(const StripRule& rule) {
    for (const auto& [id, access] : passes::accesses_of(context_, rule.inner.body).fields) {
      const Field& field = context_.program[id];
      const int count = int(std::min<std::int64_t>(field.length(), max_layers + 1)) *
                        (chain_.as_bits ? planes_of(context_, id) : 1);
      for (int n = 0; n < count; ++n)
        layers_[{id, n}] = chain_.as_bits ? 1 : words_of(field.type.computed(), context_.fields[id.index]);
      if (access.is_stored) chain_.written.insert(id);
    }
  }

  Stencil stencil(const Fills& fills, const std::function<StripForm(const StripRule&)>& form_for) const {
    StencilBuilder builder(context_, chain_.grid, fills);
    for (const StripRule& rule : rules_) {
      StripForm form = form_for(rule);
      const Body& body = builder.begin_rule(std::move(form.body));
      if (chain_.as_bits)
        GateCopier(builder, form.gates).run();
      else
        add_operations(context_, builder, body);
    }
    return builder.finish(layers_);
  }

  StripChain with_policy(StripChain chain) const {
    try {
      chain.policy = choose_policy(context_, chain, aim_);
    } catch (Refusal& refusal) {
      refusal.line = line_;
      throw;
    }
    return chain;
  }

  const Context& context_;
  std::span<const StripRule> rules_;
  Aim aim_;
  StripChain chain_;
  std::map<Layer, int> layers_;  // With their words.
  std::int32_t line_ = 0;
};

StripRule prepare_strips(Context& context, const Body& flat, bool as_bits, const Trace& trace) {
  const auto form = [&context, &flat, &trace, as_bits](int more) {
    StripForm made = {lower(context, flat, more | (as_bits ? Planes : Values), trace)};
    if (as_bits) made.gates = blast(context, made.body);
    return made;
  };
  StripRule rule = {form(0)};
  const Coordinates reach = passes::accesses_of(context, rule.inner.body).reach;
  for (int axis = 0; axis < 3; ++axis) {
    const Boundary boundary = context.program[flat.grid].boundaries[axis];
    if (!turns_back(boundary)) continue;
    rule.turns_links_back |= reach[axis] > 0;
    if (reach[axis] > 0 && axis > 0 && axis + 1 == context.program[flat.grid].rank)
      rule.reflected = [form] { return form(Reflected); };
    rule.is_symmetric &= (boundary == Boundary::Mirror || reach[axis] <= 1) &&
                         (reach[axis] == 0 || passes::is_symmetric(flat, axis));
  }
  return rule;
}

bool is_known_to_host(const RuleSchedule& fold) {
  return (fold.kind == ir::Rule::Kind::Any || fold.kind == ir::Rule::Kind::All) &&
         fold.body.of(fold.body.code.results[0]).is_uniform();
}

class Strips final : public Strategy {
 public:
  Strips(const Sources& sources, Schedule& schedule, bool as_bits)
      : sources_(sources), schedule_(schedule), as_bits_(as_bits) {}

  const char* name() const override { return as_bits_ ? bit_planes : streamed; }
  std::size_t longest_group() const override { return longest_chain; }

  Group propose(std::span<const RuleId> ids) override {
    std::vector<StripRule> rules;
    for (const RuleId id : ids) rules.push_back(prepared(id));
    StripChain plain = {.as_bits = as_bits_, .rules = {ids.begin(), ids.end()}};
    const auto sequence = std::ranges::find(sources_.sequences, ids.back(),
                                            [](const Sequence& one) { return one.rules.back(); });
    if (sequence == sources_.sequences.end()) return group_of(rules, plain);
    const int repeats = sequence->rules.size() == ids.size() ? sequence->repeats : 1;
    std::vector<Observation> observations = sequence->observations;
    std::erase_if(observations, [&](const Observation& one) {
      return one.fold && is_known_to_host(schedule_.rules[one.fold.index]);
    });
    if (observations.empty()) plain.most_steps = repeats;
    StripChain observing = plain;
    std::vector<StripRule> with_folds = rules;
    for (const Observation& observation : observations)
      if (observing.observations.size() < most_observations && can_observe(observation, rules)) {
        observing.observations.push_back(observation);
        if (observation.fold) with_folds.push_back(prepared(observation.fold));
      }
    if (observing.observations == observations && sources_.runs_ahead) observing.most_steps = repeats;
    try {
      if (!observing.observations.empty()) return group_of(with_folds, observing);
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): the folds have kernels of their own
    }
    return group_of(rules, plain);
  }

 private:
  Group group_of(std::span<const StripRule> rules, const StripChain& outline) const {
    const ChainMaker maker(schedule_.context, rules, outline, sources_.aim);
    const bool may_reflect_loads = as_bits_ && outline.rules.size() == 1 && rules[0].turns_links_back;
    StripChain chain = may_reflect_loads ? maker.with_either() : maker.with_ghosts();
    double spared = 0;
    for (const StripRule& fold : rules.subspan(outline.rules.size()))
      spared += as_bits_ ? 0 : seconds_alone(schedule_.context, fold.inner.body, sources_.aim);
    return {name(), chain.rules, chain.policy.seconds, std::move(chain), spared};
  }

  // A fold must be of the cell's own fields among those of the rules, and in any order.
  bool can_observe(const Observation& observation, std::span<const StripRule> rules) {
    using Kind = ir::Rule::Kind;
    if (sources_.aim.target != Target::Cuda) return false;
    std::map<FieldId, bool> is_stored;
    for (const StripRule& rule : rules)
      for (const auto& [field, access] : passes::accesses_of(schedule_.context, rule.inner.body).fields)
        is_stored[field] |= access.is_stored;
    if (!observation.fold) return is_stored[observation.field] && observation.element >= 0;
    const RuleSchedule& fold = schedule_.rules[observation.fold.index];
    const Value term = fold.body.code.results[0];
    const passes::Accesses accesses = passes::accesses_of(schedule_.context, fold.body);
    const auto is_at_hand = [&](const auto& entry) {
      return is_stored.contains(entry.first) && !entry.second.is_read_elsewhere;
    };
    if (fold.kind == Kind::Histogram || (fold.kind == Kind::Sum && is_real(fold.body[term].type)) ||
        (as_bits_ && (fold.kind == Kind::Min || fold.kind == Kind::Max)) || accesses.fields.empty() ||
        !std::ranges::all_of(accesses.fields, is_at_hand))
      return false;
    try {
      const StripForm& form = prepared(observation.fold).inner;
      return !as_bits_ || !form.gates.result.empty();
    } catch (const Refusal&) {
      return false;
    }
  }

  const StripRule& prepared(RuleId id) {
    if (refusals_.contains(id)) throw Refusal(refusals_[id]);
    const Body& flat =
        as_bits_ && sources_.for_planes.contains(id) ? sources_.for_planes.at(id) : sources_.flat[id.index];
    try {
      if (!rules_.contains(id))
        rules_[id] = prepare_strips(schedule_.context, flat, as_bits_, sources_.trace);
    } catch (const Refusal& refusal) {
      refusals_[id] = refusal;
      throw;
    }
    return rules_[id];
  }

  const Sources& sources_;
  Schedule& schedule_;
  bool as_bits_;
  std::map<RuleId, StripRule> rules_;
  std::map<RuleId, Refusal> refusals_;
};

}  // namespace

StripForm prepare_bit_fold(Context& context, const Body& flat, const std::set<FieldId>& on_planes) {
  const passes::Accesses accesses = passes::accesses_of(context, flat);
  for (const auto& [field, access] : accesses.fields)
    if (!on_planes.contains(field) || access.is_read_elsewhere) throw Refusal();
  for (const Instruction& instruction : flat.code.instructions)
    if (instruction.op >= Op::Coordinate && instruction.op <= Op::DrawWords) throw Refusal();
  StripForm form = {lower(context, flat, Planes, {})};
  form.gates = blast(context, form.body);
  return form;
}

std::unique_ptr<Strategy> strips_strategy(const Sources& sources, Schedule& schedule, bool as_bits) {
  return std::make_unique<Strips>(sources, schedule, as_bits);
}

}  // namespace gcac::strategy
