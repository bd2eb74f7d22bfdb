#include "compiler/strategy/strips.hpp"

#include <algorithm>
#include <functional>

#include "compiler/passes/passes.hpp"
#include "runtime/support/format.hpp"

namespace gcac::strategy {
namespace {

using passes::Body;
using passes::Context;

constexpr std::int32_t max_strip_instructions = 8000;
constexpr double max_reflections = 1e5;
constexpr int max_field_planes = 16, max_layers = 48;

int words_of(Type type, const passes::Range& range) {
  return type == Type::F64 || (type == Type::Int && !range.fits_i32()) ? 2 : 1;
}

bool turns_back(Boundary boundary) { return boundary == Boundary::Clamp || boundary == Boundary::Mirror; }

void check_stencil(const Context& context, const Body& body, bool as_bits) {
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    const Instruction& instruction = body[at];
    const auto refuse = [&](std::string reason) { throw Refusal{instruction.line, std::move(reason)}; };
    if (at.index > max_strip_instructions) refuse("the rule is too long");
    if (body.of(at).is_uniform()) continue;
    switch (instruction.op) {
      case Op::Load:
        refuse(context.program[instruction.field()].grid == body.grid
                   ? "this link is not one of a few fixed offsets"
                   : "this reads another grid");
        break;
      case Op::LinkWrite: refuse("this writes through a link"); break;
      case Op::Loop: refuse("this loop is too long to unroll, or its length is not known"); break;
      case Op::Call: refuse("this calls imported C++"); break;
      case Op::Set:
        if (!body.has(Op::Loop)) refuse("this array is too long for registers");
        break;
      case Op::Get:
        if (const auto kind = context.program[instruction.variable()].kind;
            kind == Variable::Kind::Central || kind == Variable::Kind::Control)
          refuse("this looks up an array that changes");
        break;
      case Op::DrawChance:
      case Op::DrawDigits:
      case Op::DrawBelow:
      case Op::DrawWords:
        if (!as_bits) refuse("this draws a random number");
        if (instruction.op == Op::DrawBelow)
          refuse("this draws among a number of choices that is not a power of two");
        if (!body.has(Op::Loop) && !body.of(instruction.operands[0]).is_uniform())
          refuse("each cell chooses which draw this is");
        break;
      case Op::LoadNear:
      case Op::Store: {
        const Field& field = context.program[instruction.field()];
        if (as_bits && !context.uniform_fields[instruction.target] &&
            planes_of(context, instruction.field()) > max_field_planes)
          refuse(formatted("'{}' is {}, and bit planes take up to {} bits", field.name, field.type.name(),
                           max_field_planes));
        break;
      }
      default: break;
    }
  }
}

// A link that a boundary turns back becomes a selection among a whole box of cells, so count them first.
void check_reflections(const Context& context, const Body& body) {
  double cases = 0;
  for (const Instruction& load : body.code.instructions) {
    if (load.op != Op::LoadNear) continue;
    double box = 1;
    for (int axis = 0; axis < 3; ++axis)
      if (turns_back(context.program[body.grid].boundaries[axis]))
        box *= double(1 + 2 * std::abs(body.offset(load)[axis]));
    cases += box;
    if (cases > max_reflections)
      throw Refusal{load.line, "its links reach too far past a clamp or mirror boundary"};
  }
}

// Reasons beside each pass are in passes.hpp. Positions are separated first, since that makes offsets and
// keys narrow; tables come last, since both of the others make new selections.
Body narrowed(const Context& context, const Body& body) {
  return passes::tabulate(context,
                          passes::separate_positions(context, passes::narrow_comparisons(context, body)));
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
              .index = leaf.index};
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
    } else if (instruction.op == Op::Store) {
      if (!context.uniform_fields[instruction.target])
        builder.write({instruction.field(), int(body[instruction.operands[0]].immediate)},
                      tap_of(instruction.operands[1]));
    } else {
      Node node{.kind = Node::Kind::Operation, .value = at, .words = words(at)};
      for (const Value operand : instruction.operands)
        if (!body.of(operand).is_uniform()) node.operands.push_back(tap_of(operand));
      taps[at.index] = builder.add(std::move(node));
    }
  }
}

StripForm form_of(const Context& context, const Body& body, bool as_bits) {
  check_stencil(context, body, as_bits);
  if (!as_bits) return {body};
  Body narrow = narrowed(context, body);
  BitRule gates = blast(context, narrow);
  return {std::move(narrow), std::move(gates)};
}

StripForm with_reflections(const Context& context, const StripRule& rule, bool as_bits) {
  check_reflections(context, rule.near);
  const Body body = passes::select_reflections(context, rule.near);
  const bool differs = body.has(Op::Bound) || body.code.size() != rule.near.code.size();
  return differs ? form_of(context, body, as_bits) : rule.inner;
}

class ChainMaker {
 public:
  ChainMaker(const Context& context, std::span<const StripRule> rules, bool as_bits, Target target)
      : context_(context), rules_(rules), target_(target), chain_{as_bits, rules[0].near.grid} {
    const Code& code = rules[0].inner.body.code;
    line_ = code.instructions.empty() ? 0 : code.instructions.back().line;
    for (const StripRule& rule : rules) add(rule);
    if (std::ssize(layers_) > max_layers) throw Refusal{line_, "the cell has too much state for registers"};
    if (chain_.written.empty()) throw Refusal{line_, "it changes no cell"};
    chain_.inner = stencil(false, &StripRule::inner);
  }

  StripChain with_selections() const {
    StripChain chain = chain_;
    chain.border =
        stencil(true, [&](const StripRule& rule) { return with_reflections(context_, rule, chain.as_bits); });
    return tuned(std::move(chain));
  }

  // Loads that reflect cost next to nothing, so selections are only for the sake of more steps a pass.
  StripChain with_either() const {
    StripChain chain = chain_;
    chain.border = stencil(true, &StripRule::inner);
    try {
      if (tuned(chain).tuning.depth > 1)
        if (StripChain deeper = with_selections(); deeper.tuning.depth > 1) return deeper;
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): the other way is left
    }
    chain.reflects_loads = true;
    return tuned(std::move(chain));
  }

 private:
  void add(const StripRule& rule) {
    chain_.rules.push_back(rule.id);
    for (const Instruction& access : rule.inner.body.code.instructions) {
      if ((access.op != Op::LoadNear && access.op != Op::Store) || context_.uniform_fields[access.target])
        continue;
      const Field& field = context_.program[access.field()];
      const int count = int(std::min<std::int64_t>(field.length(), max_layers + 1)) *
                        (chain_.as_bits ? planes_of(context_, access.field()) : 1);
      for (int n = 0; n < count; ++n)
        layers_[{access.field(), n}] =
            chain_.as_bits ? 1 : words_of(field.type.computed(), context_.fields[access.target]);
      if (access.op == Op::Store) chain_.written.insert(access.field());
    }
  }

  Stencil stencil(bool on_border, const std::function<StripForm(const StripRule&)>& form_for) const {
    StencilBuilder builder(context_, chain_.grid, on_border);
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

  StripChain tuned(StripChain chain) const {
    try {
      chain.tuning = tune(context_, chain, target_);
    } catch (Refusal& refusal) {
      refusal.line = line_;
      throw;
    }
    return chain;
  }

  const Context& context_;
  std::span<const StripRule> rules_;
  Target target_;
  StripChain chain_;
  std::map<Layer, int> layers_;  // With their words.
  std::int32_t line_ = 0;
};

}  // namespace

StripRule prepare_strips(const Context& context, RuleId id, const Body& body, bool as_bits) {
  Body near = passes::select_offsets(context, as_bits ? passes::separate_positions(context, body) : body);
  StripForm inner = form_of(context, near, as_bits);
  return {id, std::move(near), std::move(inner)};
}

std::pair<Body, BitRule> prepare_bit_fold(const Context& context, const Body& body,
                                          const std::set<FieldId>& on_planes) {
  check_stencil(context, body, true);
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    const Instruction& instruction = body[at];
    const bool is_elsewhere =
        instruction.op == Op::LoadNear && !body.of(at).is_uniform() &&
        (!on_planes.contains(instruction.field()) || body.offset(instruction) != Coordinates());
    if (is_elsewhere || (instruction.op >= Op::Coordinate && instruction.op <= Op::DrawWords))
      throw Refusal();
  }
  Body narrow = narrowed(context, body);
  BitRule gates = blast(context, narrow);
  return {std::move(narrow), std::move(gates)};
}

StripChain make_strip_chain(const Context& context, std::span<const StripRule> rules, bool as_bits,
                            Target target) {
  const ChainMaker maker(context, rules, as_bits, target);
  const bool reflects = std::ranges::any_of(context.program[rules[0].near.grid].boundaries, turns_back);
  return as_bits && reflects && rules.size() == 1 ? maker.with_either() : maker.with_selections();
}

}  // namespace gcac::strategy
