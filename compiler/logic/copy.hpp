#pragma once

#include "compiler/logic/optimize.hpp"

namespace gcac::logic {

// A network being rebuilt from another, in topological order.
class Copy {
 public:
  // The new network begins with the same inputs.
  explicit Copy(const Network& source) : source_(&source), images_(source.size()) {
    for (NodeId input : source.inputs()) images_[input] = network.input(source[input].uniform);
  }

  Signal operator[](Signal old) const { return images_[old.node()] ^ old.complemented(); }
  std::vector<Signal> operator[](std::span<const Signal> old) const {
    std::vector<Signal> images;
    for (Signal signal : old) images.push_back((*this)[signal]);
    return images;
  }

  void set(NodeId node, Signal image) { images_[node] = image; }

  // Makes `node` as a function of old nodes. With `inverted`, the new gate computes the complement.
  void make(NodeId node, Table table, const std::array<NodeId, 3>& fanins, bool inverted = false) {
    auto [a, b, c] = fanins;
    images_[node] = network.lut(inverted ? ~table : table, images_[a], images_[b], images_[c]) ^ inverted;
    if ((*source_)[node].kept) network.keep(images_[node]);
  }

  // Copies the gates for which `wanted(node)` holds.
  template <class Predicate>
  void gates_if(Predicate wanted) {
    for (NodeId id = 1; id < source_->size(); ++id)
      if (const Node& node = (*source_)[id]; node.is_gate() && wanted(id)) make(id, node.table, node.fanins);
  }

  Network network;

 private:
  const Network* source_;
  std::vector<Signal> images_;
};

// Adds the circuit's gates to `network`, where `inputs` stand for its own. Returns its outputs.
inline std::vector<Signal> append(Network& network, const Circuit& circuit, std::span<const Signal> inputs) {
  Copy copy(circuit.network);
  copy.network = std::move(network);
  for (std::size_t i = 0; i < inputs.size(); ++i) copy.set(circuit.network.inputs()[i], inputs[i]);
  copy.gates_if([](NodeId) { return true; });
  network = std::move(copy.network);
  return copy[circuit.outputs];
}

}  // namespace gcac::logic
