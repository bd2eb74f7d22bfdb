#include <algorithm>

#include "runtime/kernels/aig/trace.hpp"
#include "runtime/support/format.hpp"

namespace gcac::aig {
namespace {

// Letters only, so that no reader can take a code for a keyword or a time.
std::string code_of(std::size_t wire) {
  std::string code;
  do code += char('A' + wire % 26);
  while ((wire /= 26) != 0);
  return code;
}

// A name is one word, and only keywords begin with '$'.
std::string wire_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter <= ' ' || letter > '~'; }, '_');
  return name.starts_with('$') ? '\\' + name : name;
}

std::string declarations(const Circuit& circuit) {
  struct Section {
    char letter;
    std::string_view scope;
    std::size_t count;
  };
  std::string text = "$timescale 1ns $end\n$scope module circuit $end\n";
  std::size_t wire = 0;
  for (const auto [letter, scope, count] : {Section{'i', "inputs", circuit.inputs},
                                            {'o', "outputs", circuit.outputs.size()},
                                            {'b', "bad", circuit.bad.size()},
                                            {'c', "constraints", circuit.constraints.size()},
                                            {'l', "latches", circuit.latches.size()}}) {
    if (count == 0) continue;
    text += formatted("$scope module {} $end\n", scope);
    for (std::size_t i = 0; i < count; ++i)
      text += formatted("$var wire 1 {} {} $end\n", code_of(wire++), wire_name(circuit.name(letter, i)));
    text += "$upscope $end\n";
  }
  return text + "$upscope $end\n$enddefinitions $end\n";
}

}  // namespace

void write_vcd(OutputFile& file, const Circuit& circuit, const Waves& inputs, const Waves& signals) {
  file.write(declarations(circuit));
  std::string before(inputs.width + signals.width, 'x');
  for (std::int64_t cycle = 0; cycle < inputs.cycles; ++cycle) {
    std::string now = std::string(inputs.row(cycle)).append(signals.row(cycle)), changes;
    for (std::size_t wire = 0; wire < now.size(); ++wire)
      if (now[wire] != before[wire]) changes += now[wire] + code_of(wire) + '\n';
    file.write(cycle == 0 ? formatted("#0\n$dumpvars\n{}$end\n", changes)
                          : formatted("#{}\n{}", cycle, changes));
    before = std::move(now);
  }
  file.write(formatted("#{}\n", inputs.cycles));
}

}  // namespace gcac::aig
