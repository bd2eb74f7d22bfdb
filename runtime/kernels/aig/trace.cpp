#include "runtime/kernels/aig/trace.hpp"

#include <algorithm>

#include "runtime/cpu/memory.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::aig {

Waves::Waves(std::size_t row_length, std::int64_t rows) : width(row_length), cycles(rows) {
  cpu::require_memory(double(width) * cycles, "the trace");
  bits.resize(width * cycles, '0');
}

Waves trace(const Circuit& circuit, const Stimulus& stimulus, std::span<const Literal> literals) {
  Waves seen(literals.size(), stimulus.inputs.cycles);
  std::vector<std::uint8_t> values(circuit.nodes.size());
  auto value_of = [&](const Node& node) {
    const auto [a, b, c] = node.fanins;
    return node.table >> (4 * values[a] + 2 * values[b] + values[c]) & 1;
  };
  std::string state = stimulus.start;
  Progress progress("cycles", seen.cycles);
  for (std::int64_t cycle = 0; cycle < seen.cycles; ++cycle) {
    for (std::size_t i = 0; i < circuit.inputs; ++i) values[1 + i] = stimulus.inputs.row(cycle)[i] == '1';
    for (std::size_t i = 0; i < state.size(); ++i) values[circuit.latches[i]] = state[i] == '1';
    for (std::size_t i = 0; i < values.size(); ++i)
      if (circuit.nodes[i].kind == Kind::Gate) values[i] = value_of(circuit.nodes[i]);
    for (std::size_t i = 0; i < literals.size(); ++i)
      seen.bits[cycle * seen.width + i] += values[literals[i] / 2] ^ (literals[i] & 1);
    for (std::size_t i = 0; i < state.size(); ++i)
      state[i] = char('0' + value_of(circuit.nodes[circuit.latches[i]]));
    progress.update(cycle);
  }
  return seen;
}

std::vector<Literal> all_signals(const Circuit& circuit) {
  std::vector<Literal> literals = circuit.results();
  literals.insert(literals.end(), circuit.constraints.begin(), circuit.constraints.end());
  for (const Variable variable : circuit.latches) literals.push_back(2 * variable);
  return literals;
}

std::optional<Verdict> judge(const Circuit& circuit, const Waves& signals) {
  auto places_of = [](char bit, std::string_view bits) {
    std::vector<std::uint32_t> places;
    for (std::size_t i = bits.find(bit); i != bits.npos; i = bits.find(bit, i + 1)) places.push_back(i);
    return places;
  };
  for (std::int64_t cycle = 0; cycle < signals.cycles; ++cycle) {
    const std::string_view row = signals.row(cycle).substr(circuit.outputs.size());
    if (auto broken = places_of('0', row.substr(circuit.bad.size(), circuit.constraints.size()));
        !broken.empty())
      return Verdict{cycle, 'c', std::move(broken)};
    if (auto reached = places_of('1', row.substr(0, circuit.bad.size())); !reached.empty())
      return Verdict{cycle, 'b', std::move(reached)};
  }
  return {};
}

std::string witness_text(const Circuit& circuit, const Stimulus& stimulus,
                         const std::optional<Verdict>& verdict) {
  std::string text;
  if (!verdict || verdict->section != 'b') {
    for (std::size_t i = 0; i < circuit.bad.size(); ++i) text += formatted("2\nb{}\n.\n", i);
    return text;
  }
  text = "1\n";
  for (const std::uint32_t index : verdict->indices) text += formatted("b{}", index);
  text += "\n" + stimulus.start + "\n";
  for (std::int64_t cycle = 0; cycle <= verdict->cycle; ++cycle)
    text.append(stimulus.inputs.row(cycle)).push_back('\n');
  return text + ".\n";
}

}  // namespace gcac::aig
