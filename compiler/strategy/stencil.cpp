#include "compiler/strategy/stencil.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace gcac::strategy {

using Kind = Node::Kind;

Tap Tap::moved(const Coordinates& offset, int rank) const {
  return {node, dx + int(offset[0]), across + (rank == 3 ? int(offset[1]) : 0),
          along + int(offset[rank == 3 ? 2 : 1]), inverted};
}

int Stencil::count(Kind kind) const { return int(std::ranges::count(nodes, kind, &Node::kind)); }

bool Stencil::shifts_once() const {
  // The most cells along x on a path to each node. What has a position of its own counts as one.
  std::vector<int> moves;
  const auto moves_to = [&](const Tap& tap) { return moves[tap.node] + std::abs(tap.dx); };
  for (const Node& node : nodes) {
    int most = node.kind == Kind::Column || node.kind == Kind::Digit || node.kind == Kind::Chance ? 1 : 0;
    for (const Tap& tap : node.operands) most = std::max(most, moves_to(tap));
    moves.push_back(most);
  }
  return std::ranges::all_of(outputs, [&](const auto& output) { return moves_to(output.second) <= 1; });
}

bool Stencil::reads(FieldId field) const {
  return std::ranges::any_of(
      nodes, [&](const Node& node) { return node.kind == Kind::Input && node.layer.field == field; });
}

std::vector<Tap*> Stencil::results() {
  std::vector<Tap*> taps;
  taps.reserve(outputs.size());
  for (auto& [layer, tap] : outputs) taps.push_back(&tap);
  for (std::vector<Tap>& term : terms)
    for (Tap& tap : term) taps.push_back(&tap);
  return taps;
}

void StencilBuilder::find_ghosts(const passes::Body& body) {
  ghosts_.clear();
  for (int axis = 0; axis < 2; ++axis) {
    if (fills_[axis] != Fill::Ghosts) continue;
    int back = 0, ahead = 0;
    for (const Instruction& load : body.code.instructions) {
      if (load.op != Op::LoadNear) continue;
      const int offset = int(body.offset(load)[axis]);
      int& ghosts = ghosts_[load.field()][axis];
      ghosts = std::max(ghosts, std::abs(offset));
      std::tie(back, ahead) = std::pair(std::max(back, -offset), std::max(ahead, offset));
    }
    const bool is_mirror = context_.program[grid_].boundaries[axis] == Boundary::Mirror;
    reflected_reach_[axis][0] += std::max(back, is_mirror ? ahead - 1 : 0);
    reflected_reach_[axis][1] += std::max(ahead, is_mirror ? back - 1 : 0);
  }
}

const passes::Body& StencilBuilder::begin_rule(passes::Body body) {
  for (const auto& [layer, tap] : std::exchange(written_, {})) stencil_.outputs[layer] = tap;
  accesses_ = passes::accesses_of(context_, body);
  find_ghosts(body);
  return stencil_.bodies.emplace_back(std::move(body));
}

Tap StencilBuilder::current(const Layer& layer, int words) {
  const auto found = stencil_.outputs.find(layer);
  return found != stencil_.outputs.end() ? found->second
                                         : add({.kind = Kind::Input, .layer = layer, .words = words});
}

Tap StencilBuilder::read(const Layer& layer, int words) {
  const bool looks_out = accesses_.fields[layer.field].is_read_elsewhere;
  const Tap tap = current(layer, words);
  const Node& node = stencil_.nodes[tap.node];
  const std::array<int, 2> ghosts = ghosts_[layer.field];
  const bool is_filled = node.kind == Kind::BoundaryFill && node.layer == layer && tap == Tap{tap.node} &&
                         node.ghosts[0] >= ghosts[0] && node.ghosts[1] >= ghosts[1];
  const bool needs_fill = std::ranges::count(fills_, Fill::Default) > 0 || ghosts != std::array{0, 0} ||
                          (fills_[0] == Fill::Clamp && tap.dx != 0) ||
                          (fills_[1] == Fill::Clamp && tap.across != 0);
  if (is_filled || !looks_out || !needs_fill) return tap;
  // Inside the grid the two are equal, so only one need be kept.
  return stencil_.outputs[layer] = add({.kind = Kind::BoundaryFill,
                                        .operands = {tap},
                                        .layer = layer,
                                        .ghosts = ghosts,
                                        .words = words});
}

Tap StencilBuilder::term(Value value, int bit, int words) {
  const passes::Facts& facts = stencil_.bodies.back().of(value);
  const Kind kind = facts.is_uniform()                   ? Kind::Uniform
                    : (facts.depends & passes::OnX) != 0 ? Kind::Column
                                                         : Kind::Row;
  return add({.kind = kind, .value = value, .index = bit, .words = words});
}

std::vector<std::int64_t> StencilBuilder::key_of(const Node& node) const {
  std::vector<std::int64_t> key = {int(node.kind), node.index,     node.layer.field.index, node.layer.index,
                                   node.table,     node.ghosts[0], node.ghosts[1]};
  if (node.kind == Kind::Operation) {
    const passes::Body& body = stencil_.bodies[node.rule];
    const Instruction& instruction = body[node.value];
    key.insert(key.end(), {node.rule, int(instruction.op), int(instruction.type), instruction.target,
                           instruction.immediate});
    for (const Value operand : instruction.operands)
      key.push_back(body.of(operand).is_uniform() ? operand.index : -1);
  } else if (node.value) {
    key.insert(key.end(), {node.rule, node.value.index});
  }
  for (const Value threshold : node.thresholds) key.push_back(threshold.index);
  for (const Tap& tap : node.operands)
    key.insert(key.end(), {tap.node, tap.dx, tap.across, tap.along, tap.inverted});
  return key;
}

Tap StencilBuilder::add(Node node) {
  node.rule = int(stencil_.bodies.size()) - 1;
  std::vector<Tap*> moving;
  bool has_column = false;
  for (Tap& tap : node.operands) {
    const Node& operand = stencil_.nodes[tap.node];
    has_column |= operand.kind == Kind::Column;
    if (!operand.is_steady())
      moving.push_back(&tap);
    else
      tap = {tap.node, operand.kind == Kind::Column ? tap.dx : 0, 0, 0, tap.inverted};
  }
  Tap result;
  if ((node.kind == Kind::Gate || node.kind == Kind::Operation) && !moving.empty()) {
    result = *moving[0];
    result.inverted = false;
    // A shift along x costs, and so may one of values along y, so only one that all operands share is taken
    // out.
    for (const Tap* tap : moving) {
      if (tap->dx != result.dx || has_column) result.dx = 0;
      if (tap->across != result.across)
        result.across = node.kind == Kind::Gate ? std::max(result.across, tap->across) : 0;
      result.along = std::max(result.along, tap->along);
    }
    for (Tap* tap : moving)
      *tap = {tap->node, tap->dx - result.dx, tap->across - result.across, tap->along - result.along,
              tap->inverted};
  }
  if (node.kind == Kind::Gate) {
    node.table = ~node.table;
    const auto opposite = known_.find(key_of(node));
    node.table = ~node.table;
    if (opposite != known_.end()) return {opposite->second, result.dx, result.across, result.along, true};
  }
  const auto [entry, is_new] = known_.try_emplace(key_of(node), int(stencil_.nodes.size()));
  if (is_new) stencil_.nodes.push_back(std::move(node));
  result.node = entry->second;
  return result;
}

// Operands are sorted and their inversions go into the table, so that translated copies look alike.
Tap StencilBuilder::gate(logic::Table table, std::vector<Tap> operands) {
  constexpr std::array columns = {logic::table_a, logic::table_b, logic::table_c};
  std::vector<int> order(operands.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int n) { return operands[n]; });
  std::array<logic::Table, 3> inputs = {};
  Node node{Kind::Gate};
  for (const int n : order) {
    inputs[n] = columns[node.operands.size()] ^ (operands[n].inverted ? 0xFF : 0);
    node.operands.push_back(operands[n]);
    node.operands.back().inverted = false;
  }
  node.table = logic::apply(table, inputs[0], inputs[1], inputs[2]);
  return add(std::move(node));
}

Stencil StencilBuilder::finish(const std::map<Layer, int>& layers_with_words) {
  for (const auto& [layer, tap] : written_) stencil_.outputs[layer] = tap;
  for (const auto& [layer, words] : layers_with_words) stencil_.outputs[layer] = current(layer, words);
  std::vector<int> moved(stencil_.nodes.size(), -1);
  for (const Tap* tap : stencil_.results()) moved[tap->node] = 0;
  for (std::size_t n = moved.size(); n-- > 0;)
    if (moved[n] == 0)
      for (const Tap& tap : stencil_.nodes[n].operands) moved[tap.node] = 0;
  std::vector<Node> used;
  for (std::size_t n = 0; n < moved.size(); ++n) {
    if (moved[n] < 0) continue;
    moved[n] = int(used.size());
    for (Tap& tap : used.emplace_back(std::move(stencil_.nodes[n])).operands) tap.node = moved[tap.node];
  }
  for (Tap* tap : stencil_.results()) tap->node = moved[tap->node];
  stencil_.nodes = std::move(used);
  retime(stencil_);
  stencil_.side = std::max(stencil_.side, std::ranges::max(reflected_reach_[0]));
  stencil_.margin = std::max(stencil_.margin, std::ranges::max(reflected_reach_[1]));
  return std::move(stencil_);
}

}  // namespace gcac::strategy
