#include "compiler/logic/optimize.hpp"

#include "compiler/logic/copy.hpp"
#include "compiler/logic/mapping.hpp"
#include "compiler/logic/patterns.hpp"
#include "compiler/logic/rewiring.hpp"

namespace gcac::logic {
namespace {

// Resynthesises one window after another. Between windows, every gate is used or kept.
class Resynthesis {
 public:
  Resynthesis(Circuit circuit, const PatternFinder& finder, Work budget)
      : circuit_(std::move(circuit)), finder_(finder), budget_(budget) {
    visited_.resize(circuit_.network.size());
    sweep();
  }

  Circuit run() {
    for (int rounds_left = rounds; rounds_left > 0 && work_ < budget_; --rounds_left) {
      Window whole = whole_window(circuit_);
      if (whole.leaves.size() <= max_window_leaves) {
        improve(whole, 16, budget_ - work_);
        break;
      }
      visit_all(rounds_left % 2 == 0 ? 8 : 10, (budget_ - work_) / rounds_left);
    }
    return std::move(circuit_);
  }

 private:
  static constexpr int rounds = 4;

  // Windows overlap, so each gets a share for the gates that are new in it.
  void visit_all(std::size_t leaf_limit, Work allowance) {
    Work limit = work_ + allowance;
    visited_ = free_nodes(circuit_.network);
    while (work_ < budget_) {
      Work unvisited = std::ranges::count(visited_, false);
      if (unvisited == 0) return;
      NodeId seed = std::ranges::find(visited_, false) - visited_.begin();
      Window window = window_around(circuit_, seed, leaf_limit, random_);
      work_ += 20000 + 150 * circuit_.network.size();
      Work fresh = std::ranges::count_if(window.gates, [&](NodeId gate) { return !visited_[gate]; });
      visited_[seed] = true;
      for (NodeId gate : window.gates) visited_[gate] = true;
      Work least = 5000 * window.gates.size();
      if (fresh > 0) improve(window, leaf_limit + 3, std::max(least, (limit - work_) * fresh / unvisited));
    }
  }

  void improve(const Window& window, int variable_limit, Work allowance) {
    const Network& network = circuit_.network;
    Columns patterns = finder_.patterns_of(network, window, variable_limit, work_);
    Circuit better = rewire(extract(network, window), std::move(patterns), random_, work_, work_ + allowance);

    std::vector<bool> above(network.size());
    for (NodeId gate : window.gates) above[gate] = true;
    for (NodeId node = 1; node < network.size(); ++node)
      for (NodeId fanin : network[node].used_fanins()) above[node] = above[node] || above[fanin];
    Copy copy(network);
    copy.gates_if([&](NodeId node) { return !above[node]; });

    const std::vector<Signal> sources =
        copy[std::vector<Signal>(window.sources.begin(), window.sources.end())];
    std::vector<Signal> outputs = append(copy.network, better, sources);
    for (std::size_t i = 0; i < outputs.size(); ++i) copy.set(window.outputs[i].node(), outputs[i]);

    copy.gates_if(
        [&](NodeId node) { return above[node] && !std::ranges::binary_search(window.gates, node); });
    adopt(copy);
    sweep();
  }

  void sweep() {
    std::vector<Signal> roots = circuit_.outputs;
    for (NodeId node = 1; node < circuit_.network.size(); ++node)
      if (circuit_.network[node].kept) roots.emplace_back(node);
    std::vector<bool> needed = cone_of(circuit_.network, roots);
    Copy copy(circuit_.network);
    copy.gates_if([&](NodeId node) { return needed[node]; });
    adopt(copy);
    work_ += 100 * circuit_.network.size();
  }

  void adopt(Copy& copy) {
    std::vector<bool> visited(copy.network.size(), true);
    for (NodeId node = 1; node < circuit_.network.size(); ++node)
      if (!visited_[node]) visited[copy[Signal(node)].node()] = false;
    std::vector<bool> free = free_nodes(copy.network);
    for (NodeId node = 0; node < copy.network.size(); ++node) visited[node] = visited[node] || free[node];
    visited_ = std::move(visited);
    circuit_ = {std::move(copy.network), copy[circuit_.outputs]};
  }

  Circuit circuit_;
  const PatternFinder& finder_;
  std::vector<bool> visited_;
  Random random_;
  Work work_ = 0;
  Work budget_;
};

// Drops unused gates, and turns a gate round where that makes an output plain.
Circuit finish(const Circuit& circuit) {
  const Network& network = circuit.network;
  std::vector<bool> needed = cone_of(network, circuit.outputs), inverted(network.size());
  std::vector<Signal> kept;
  for (NodeId node = 1; node < network.size(); ++node)
    if (needed[node] && network[node].kept) kept.emplace_back(node);
  std::vector<bool> fixed = cone_of(network, kept);
  for (Signal output : circuit.outputs) (output.complemented() ? inverted : fixed)[output.node()] = true;
  Copy copy(network);
  for (NodeId node = 1; node < network.size(); ++node)
    if (needed[node] && network[node].is_gate())
      copy.make(node, network[node].table, network[node].fanins, inverted[node] && !fixed[node]);
  return {std::move(copy.network), copy[circuit.outputs]};
}

Work budget_for(Effort effort) { return effort == Effort::Quick ? 20'000'000 : 160'000'000; }

}  // namespace

Circuit optimize(const Network& network, std::span<const Signal> outputs, Signal care, Effort effort) {
  Circuit mapped = map_to_luts(network, outputs);
  if (effort == Effort::Map) return finish(mapped);
  PatternFinder finder(network, care);
  return finish(Resynthesis(std::move(mapped), finder, budget_for(effort)).run());
}

}  // namespace gcac::logic
