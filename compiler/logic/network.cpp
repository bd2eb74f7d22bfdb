#include "compiler/logic/network.hpp"

#include <algorithm>
#include <bit>

namespace gcac::logic {
namespace {

constexpr std::array<Table, 3> operand_tables = {table_a, table_b, table_c};

// The gate that applies `table` to the operands. Its table may ignore some of its fanins.
Node gate_over(Table table, const std::array<Signal, 3>& operands) {
  std::array<NodeId, 3> sorted = {operands[0].node(), operands[1].node(), operands[2].node()};
  std::ranges::sort(sorted);
  Node gate;
  for (NodeId node : sorted)
    if (node != 0 && (gate.arity == 0 || gate.fanins[gate.arity - 1] != node))
      gate.fanins[gate.arity++] = node;
  auto column = [&](Signal operand) {
    Table plain = 0;
    for (int i = 0; i < gate.arity; ++i)
      if (gate.fanins[i] == operand.node()) plain = operand_tables[i];
    return Table(operand.complemented() ? ~plain : plain);
  };
  gate.table = apply(table, column(operands[0]), column(operands[1]), column(operands[2]));
  return gate;
}

// The same for a table and its complement.
Table without_polarity(Table table) { return table & 1 ? ~table : table; }

std::vector<bool> free_nodes_among(const Network& network, const std::vector<bool>& used) {
  std::vector<Signal> roots;
  for (NodeId id = 0; id < network.size(); ++id)
    if (const Node& node = network[id]; used[id] && (!node.is_gate() || node.kept || node.uniform))
      roots.emplace_back(id);
  return cone_of(network, roots);
}

}  // namespace

Signal Network::input(bool uniform) {
  nodes_.push_back({.input = std::int32_t(inputs_.size()), .uniform = uniform});
  inputs_.push_back(size() - 1);
  return Signal(size() - 1);
}

Signal Network::lut(Table table, Signal a, Signal b, Signal c) {
  Node gate = gate_over(table, {a, b, c});
  std::array<Signal, 3> needed;
  int needed_count = 0;
  for (int i = 0; i < gate.arity; ++i)
    if (depends_on(gate.table, i)) needed[i] = Signal(gate.fanins[i]), ++needed_count;
  if (needed_count < gate.arity) gate = gate_over(gate.table, needed);
  return gate.arity < 2 ? Signal(gate.fanins[0], gate.table & 1) : find_or_add(gate);
}

Signal Network::keep(Signal signal) {
  Node& node = nodes_[signal.node()];
  node.kept = node.is_gate();
  return signal;
}

NodeId& Network::bucket_of(const Node& gate) {
  std::uint64_t hash = without_polarity(gate.table);
  for (NodeId fanin : gate.fanins) hash = (std::rotl(hash, 23) + fanin) * 0x9E3779B97F4A7C15;
  for (hash >>= 32;; ++hash) {
    NodeId& bucket = buckets_[hash & (buckets_.size() - 1)];
    const Node& other = nodes_[bucket];
    if (bucket == 0 ||
        (other.fanins == gate.fanins && without_polarity(other.table) == without_polarity(gate.table)))
      return bucket;
  }
}

Signal Network::find_or_add(const Node& gate) {
  if (nodes_.size() * 2 > buckets_.size()) {
    buckets_.assign(std::bit_ceil(nodes_.size() * 3), 0);
    for (NodeId node = 1; node < size(); ++node)
      if (nodes_[node].is_gate()) bucket_of(nodes_[node]) = node;
  }
  NodeId& bucket = bucket_of(gate);
  if (bucket == 0) {
    bucket = size();
    nodes_.push_back(gate);
    nodes_.back().uniform =
        std::ranges::all_of(gate.used_fanins(), [&](NodeId fanin) { return nodes_[fanin].uniform; });
  }
  return Signal(bucket, nodes_[bucket].table != gate.table);
}

std::vector<bool> cone_of(const Network& network, std::span<const Signal> roots) {
  std::vector<bool> inside(network.size());
  for (Signal root : roots) inside[root.node()] = true;
  for (NodeId node = network.size(); node-- > 0;)
    if (inside[node])
      for (NodeId fanin : network[node].used_fanins()) inside[fanin] = true;
  return inside;
}

std::vector<bool> free_nodes(const Network& network) {
  return free_nodes_among(network, std::vector<bool>(network.size(), true));
}

int cost(const Network& network, std::span<const Signal> outputs) {
  std::vector<bool> used = cone_of(network, outputs), free = free_nodes_among(network, used);
  int gates = 0;
  for (NodeId node = 0; node < network.size(); ++node) gates += used[node] && !free[node];
  return gates;
}

std::vector<std::uint64_t> simulate(const Network& network, std::span<const Signal> outputs,
                                    std::span<const std::uint64_t> inputs) {
  std::vector<std::uint64_t> values(network.size()), results;
  for (NodeId id = 1; id < network.size(); ++id) {
    const Node& node = network[id];
    auto [a, b, c] = node.fanins;
    values[id] = node.is_input() ? inputs[node.input] : apply(node.table, values[a], values[b], values[c]);
  }
  for (Signal output : outputs)
    results.push_back(output.complemented() ? ~values[output.node()] : values[output.node()]);
  return results;
}

}  // namespace gcac::logic
