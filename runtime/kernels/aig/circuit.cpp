#include "runtime/kernels/aig/circuit.hpp"

#include "runtime/support/format.hpp"

namespace gcac::aig {

Node gate(Table table, Literal a, Literal b, Literal c) {
  const std::array literals = {a, b, c};
  for (int i = 0; i < 3; ++i)
    if (literals[i] & 1) table = with_complemented(table, i);
  return {.kind = Kind::Gate, .table = table, .fanins = {a / 2, b / 2, c / 2}};
}

Node latch(Literal next, Reset reset) {
  Node node = gate(table_a, next);
  node.kind = Kind::Latch;
  node.reset = reset;
  return node;
}

Literal Circuit::add(const Node& node) {
  if (node.kind == Kind::Input) ++inputs;
  if (node.kind == Kind::Latch) latches.push_back(nodes.size());
  nodes.push_back(node);
  return 2 * (nodes.size() - 1);
}

void Circuit::make_outputs_bad() {
  for (std::uint32_t i = 0; i < outputs.size(); ++i) {
    symbols[{'b', bad.size()}] = name('o', i);
    bad.push_back(outputs[i]);
  }
  outputs.clear();
}

std::string Circuit::name(char section, std::uint32_t index) const {
  const auto symbol = symbols.find({section, index});
  return symbol == symbols.end() ? formatted("{}{}", section, index) : symbol->second;
}

std::vector<Literal> Circuit::results() const {
  std::vector<Literal> literals = outputs;
  literals.insert(literals.end(), bad.begin(), bad.end());
  return literals;
}

}  // namespace gcac::aig
