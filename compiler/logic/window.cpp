#include "compiler/logic/window.hpp"

#include "compiler/logic/copy.hpp"

namespace gcac::logic {
namespace {

enum class Role : std::uint8_t { Outside, Leaf, Inside };

// Sorts the nodes that have a role into a window's lists, and takes in every gate that they determine.
Window window_of(const Circuit& circuit, const std::vector<bool>& free, std::vector<Role> roles) {
  const Network& network = circuit.network;
  Window window;
  std::vector<Signal> leaves;
  for (NodeId node = 1; node < network.size(); ++node) {
    auto has_role = [&](NodeId fanin) { return roles[fanin] != Role::Outside; };
    if (free[node] && network[node].is_gate() && std::ranges::all_of(network[node].used_fanins(), has_role))
      roles[node] = Role::Inside;
    if (roles[node] == Role::Leaf) window.leaves.push_back(node), leaves.emplace_back(node);
  }
  // Rewiring a gate below a leaf could close a cycle.
  std::vector<bool> below_leaf = cone_of(network, leaves), used_outside(network.size());
  for (Signal output : circuit.outputs) used_outside[output.node()] = true;
  for (NodeId node = 1; node < network.size(); ++node) {
    if (roles[node] == Role::Inside && !free[node] && !below_leaf[node]) {
      window.gates.push_back(node);
      continue;
    }
    if (roles[node] != Role::Outside) window.sources.push_back(node);
    for (NodeId fanin : network[node].used_fanins()) used_outside[fanin] = true;
  }
  for (NodeId gate : window.gates)
    if (used_outside[gate]) window.outputs.emplace_back(gate);
  return window;
}

// Takes in one gate after another: a leaf or a fanout, whichever adds the fewest leaves.
class Growth {
 public:
  Growth(const Network& network, const std::vector<bool>& free)
      : network_(network), free_(free), roles_(network.size()), fanouts_(network.size()) {
    for (NodeId node = 1; node < network.size(); ++node)
      if (!free[node])
        for (NodeId fanin : network[node].used_fanins()) fanouts_[fanin].push_back(node);
  }

  std::vector<Role> from(NodeId seed, int leaf_limit, Random& random) {
    constexpr int max_gates = 200;
    NodeId next = seed;
    for (int gates = 0; gates < max_gates && leaves_ + added_leaves(next) <= leaf_limit; ++gates) {
      take(next);
      std::erase_if(border_, [&](NodeId node) { return roles_[node] == Role::Inside; });
      if (border_.empty()) break;
      std::rotate(border_.begin(), border_.begin() + random.below(border_.size()), border_.end());
      // Among equals a leaf is best, since its fanins lead to where paths meet again.
      next = *std::ranges::min_element(
          border_, {}, [&](NodeId node) { return 2 * added_leaves(node) + (roles_[node] != Role::Leaf); });
    }
    return std::move(roles_);
  }

 private:
  int added_leaves(NodeId gate) const {
    int added = roles_[gate] == Role::Leaf ? -1 : 0;
    for (NodeId fanin : network_[gate].used_fanins()) added += roles_[fanin] == Role::Outside;
    return added;
  }

  void take(NodeId gate) {
    leaves_ += added_leaves(gate);
    assign(gate, Role::Inside);
    for (NodeId fanin : network_[gate].used_fanins()) {
      if (roles_[fanin] != Role::Outside) continue;
      assign(fanin, Role::Leaf);
      if (!free_[fanin]) border_.push_back(fanin);
    }
  }

  void assign(NodeId node, Role role) {
    if (roles_[node] == Role::Outside)
      border_.insert(border_.end(), fanouts_[node].begin(), fanouts_[node].end());
    roles_[node] = role;
  }

  const Network& network_;
  const std::vector<bool>& free_;
  std::vector<Role> roles_;
  std::vector<std::vector<NodeId>> fanouts_;
  std::vector<NodeId> border_;
  int leaves_ = 0;
};

}  // namespace

Window whole_window(const Circuit& circuit) {
  const Network& network = circuit.network;
  std::vector<bool> free = free_nodes(network);
  std::vector<Role> roles(network.size());
  for (NodeId node = 1; node < network.size(); ++node) {
    if (free[node]) continue;
    roles[node] = Role::Inside;
    for (NodeId fanin : network[node].used_fanins())
      if (free[fanin]) roles[fanin] = Role::Leaf;
  }
  return window_of(circuit, free, std::move(roles));
}

Window window_around(const Circuit& circuit, NodeId seed, std::size_t leaf_limit, Random& random) {
  std::vector<bool> free = free_nodes(circuit.network);
  return window_of(circuit, free, Growth(circuit.network, free).from(seed, leaf_limit, random));
}

Circuit extract(const Network& network, const Window& window) {
  Copy copy(network);
  copy.network = {};
  for (NodeId source : window.sources) copy.set(source, copy.network.input());
  for (NodeId gate : window.gates) copy.make(gate, network[gate].table, network[gate].fanins);
  return {std::move(copy.network), copy[window.outputs]};
}

}  // namespace gcac::logic
