#include "tools/aig_mapping/mapping.hpp"

#include "compiler/logic/optimize.hpp"

namespace gcac::aig {
namespace {

// The logic between clock edges. Its inputs are the circuit's, then the latches. Its outputs are the next
// states, the outputs, the bad states and the constraints.
logic::Circuit combinational_part(const Circuit& circuit) {
  logic::Circuit part;
  std::vector<logic::Signal> signals(circuit.nodes.size());
  auto function_of = [&](const Node& node) {
    const auto [a, b, c] = node.fanins;
    return part.network.lut(node.table, signals[a], signals[b], signals[c]);
  };
  for (Variable input = 1; input <= circuit.inputs; ++input) signals[input] = part.network.input();
  for (const Variable variable : circuit.latches) signals[variable] = part.network.input();
  for (Variable variable = 1; variable < signals.size(); ++variable)
    if (circuit.nodes[variable].kind == Kind::Gate) signals[variable] = function_of(circuit.nodes[variable]);
  for (const Variable variable : circuit.latches)
    part.outputs.push_back(function_of(circuit.nodes[variable]));
  for (const auto* section : {&circuit.outputs, &circuit.bad, &circuit.constraints})
    for (const Literal literal : *section) part.outputs.push_back(signals[literal / 2] ^ (literal % 2 != 0));
  return part;
}

}  // namespace

Circuit mapped(const Circuit& circuit) {
  const logic::Circuit before = combinational_part(circuit);
  const logic::Circuit after =
      logic::optimize(before.network, before.outputs, logic::true_signal, logic::Effort::Map);

  // Nodes keep their numbers, so a signal's code is its literal.
  Circuit result = {.outputs = circuit.outputs, .bad = circuit.bad, .constraints = circuit.constraints};
  auto output = after.outputs.begin();
  while (result.inputs < circuit.inputs) result.add({.kind = Kind::Input});
  for (const Variable variable : circuit.latches)
    result.add(latch(output++->code(), circuit.nodes[variable].reset));
  for (logic::NodeId node = result.nodes.size(); node < after.network.size(); ++node)
    result.add(
        {.kind = Kind::Gate, .table = after.network[node].table, .fanins = after.network[node].fanins});
  for (auto* section : {&result.outputs, &result.bad, &result.constraints})
    for (Literal& literal : *section) literal = output++->code();
  return result;
}

}  // namespace gcac::aig
