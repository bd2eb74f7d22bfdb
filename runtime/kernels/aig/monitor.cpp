#include "runtime/kernels/aig/monitor.hpp"

#include "runtime/support/format.hpp"

namespace gcac::aig {
namespace {

// As a tree, which adds few levels.
Literal conjunction(Circuit& circuit, std::vector<Literal> literals) {
  if (literals.empty()) return 1;
  for (std::size_t i = 0; i + 1 < literals.size(); i += 2)
    literals.push_back(circuit.add(gate(table_a & table_b, literals[i], literals[i + 1])));
  return literals.back();
}

}  // namespace

Circuit with_monitor(const Circuit& circuit) {
  Circuit watched = {circuit.nodes, circuit.inputs, circuit.latches, circuit.results()};
  std::vector<Literal> good = circuit.bad, kept = circuit.constraints;
  for (Literal& literal : good) literal ^= 1;
  Literal failure = conjunction(watched, good) ^ 1;
  if (!good.empty() && !kept.empty()) {
    const Literal kept_before = watched.add({.kind = Kind::Latch});
    kept.push_back(kept_before);
    const Literal kept_now = conjunction(watched, kept);
    watched.nodes[kept_before / 2] = latch(kept_now, Reset::One);
    failure = conjunction(watched, {failure, kept_now});
  }
  watched.outputs.push_back(failure);
  return watched;
}

std::vector<u64> initial_totals(std::size_t outputs) {
  std::vector<u64> totals(outputs - 1);
  totals.push_back(no_failure);
  return totals;
}

Tally tally_of(const std::vector<u64>& totals, const Trials& trials) {
  Tally tally = {{totals.begin(), totals.end() - 1}};
  if (const std::int64_t key = totals.back(); totals.back() != no_failure)
    tally.failure = {key / trials.patterns, key % trials.patterns};
  return tally;
}

std::string kernel_source(std::string_view name) {
  return with_includes(formatted("#include \"runtime/kernels/aig/{}\"", name), aig_files());
}

}  // namespace gcac::aig
