#pragma once

// One run, on given inputs.

#include "runtime/kernels/aig/simulation.hpp"
#include "runtime/support/files.hpp"

namespace gcac::aig {

// A row of '0' and '1' for each cycle.
struct Waves {
  // Too many for the memory is a machine error.
  Waves(std::size_t row_length, std::int64_t rows);
  std::string_view row(std::int64_t cycle) const {
    return std::string_view(bits).substr(cycle * width, width);
  }

  std::size_t width;
  std::int64_t cycles;
  std::string bits;
};

struct Stimulus {
  std::string start;  // '0' or '1' for each latch.
  Waves inputs;
};

// The latches' resets, with 0 where one is unknown.
std::string reset_state(const Circuit& circuit);

// A line of input values for each cycle, or an AIGER witness. `path` is for messages.
Stimulus parse_stimulus(const Circuit& circuit, std::string bytes, const std::string& path);
Stimulus read_stimulus(const Circuit& circuit, const std::string& path);

// What random simulation gives to one pattern.
Stimulus random_stimulus(const Circuit& circuit, std::int64_t seed, std::int64_t pattern,
                         std::int64_t cycles);

// The literals' values in each cycle, before the clock edge. The first evaluates gate after gate, and shares
// nothing with the other ways of simulating, so it can judge them.
Waves trace(const Circuit& circuit, const Stimulus& stimulus, std::span<const Literal> literals);
Waves trace_by_levels(const cuda::Device& device, Circuit circuit, const Stimulus& stimulus,
                      std::span<const Literal> literals);

// What the functions below need traced: the outputs, the bad states, the constraints and the latches.
std::vector<Literal> all_signals(const Circuit& circuit);

// The first cycle that breaks a constraint or else reaches a bad state.
struct Verdict {
  std::int64_t cycle = 0;
  char section = 0;                    // 'c' or 'b'.
  std::vector<std::uint32_t> indices;  // Of those broken or reached.
};
std::optional<Verdict> judge(const Circuit& circuit, const Waves& signals);

// In AIGER's format. Without a bad state it says that the properties are unknown.
std::string witness_text(const Circuit& circuit, const Stimulus& stimulus,
                         const std::optional<Verdict>& verdict);

// A value change dump, with a unit of time for each cycle.
void write_vcd(OutputFile& file, const Circuit& circuit, const Waves& inputs, const Waves& signals);

}  // namespace gcac::aig
