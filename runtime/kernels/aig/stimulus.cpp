#include "runtime/kernels/aig/instruction.hpp"
#include "runtime/kernels/aig/trace.hpp"
#include "runtime/support/error.hpp"

namespace gcac::aig {
namespace {

class StimulusReader {
 public:
  StimulusReader(const Circuit& circuit, std::string_view text, const std::string& path)
      : circuit_(circuit), rest_(text), path_(path) {}

  Stimulus read() {
    Stimulus stimulus = {reset_state(circuit_), Waves(circuit_.inputs, 0)};
    const bool is_witness = skip_witness_heading();
    if (is_witness) read_start(stimulus.start);
    while (next_row(circuit_.inputs)) {
      if (row_ == ".") return stimulus;
      check_row(circuit_.inputs, "inputs");
      for (const char bit : row_) stimulus.inputs.bits += bit == '1' ? '1' : '0';
      ++stimulus.inputs.cycles;
    }
    if (is_witness) throw input_error(place(), "the witness is cut short: it must end in a line `.`");
    if (stimulus.inputs.cycles == 0)
      throw input_error(path_, "the stimulus is empty; give a line for each cycle");
    return stimulus;
  }

 private:
  std::string place() const { return formatted("{}:{}", path_, line_); }

  // A line without its separators. Comments are skipped, and so are blank lines unless a row has no values.
  bool next_row(std::size_t width) {
    while (!rest_.empty()) {
      const std::string_view line = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(rest_.size(), line.size() + 1));
      ++line_;
      row_ = lower_case(line);
      std::erase_if(row_, [](char letter) {
        return std::string_view(" \t,;_\"").find(letter) != std::string_view::npos;
      });
      if (row_.empty() ? width == 0 : row_[0] != 'c' && row_[0] != '#') return true;
    }
    return false;
  }

  void check_row(std::size_t width, std::string_view what) const {
    if (const std::size_t wrong = row_.find_first_not_of("01x"); wrong != row_.npos)
      throw input_error(place(), "value {} of this line is not 0, 1 or x; a comment begins with #",
                        wrong + 1);
    if (row_.size() != width)
      throw input_error(place(), "the number of values on this line is {}, but the number of {} is {}",
                        row_.size(), what, width);
  }

  // A witness begins with its status and its properties.
  bool skip_witness_heading() {
    StimulusReader ahead = *this;
    const std::string status = ahead.next_row(1) ? ahead.row_ : "";
    const bool has_properties = ahead.next_row(1) && (ahead.row_[0] == 'b' || ahead.row_[0] == 'j') &&
                                ahead.row_.find_first_not_of("bj0123456789") == ahead.row_.npos;
    if (!has_properties || status.size() != 1) return false;
    if (status != "1") throw input_error(path_, "this witness holds no trace: its status is not 1");
    rest_ = ahead.rest_;
    line_ = ahead.line_;
    return true;
  }

  void read_start(std::string& start) {
    if (!next_row(start.size())) return;
    check_row(start.size(), "latches");
    for (std::size_t i = 0; i < start.size(); ++i) {
      if (row_[i] == 'x' || row_[i] == start[i]) continue;
      if (circuit_.nodes[circuit_.latches[i]].reset != Reset::Unknown)
        throw input_error(place(), "the witness starts latch {} at {}, but it resets to {}", i, row_[i],
                          start[i]);
      start[i] = row_[i];
    }
  }

  const Circuit& circuit_;
  std::string_view rest_;
  const std::string& path_;
  std::int64_t line_ = 0;
  std::string row_;
};

}  // namespace

std::string reset_state(const Circuit& circuit) {
  std::string state;
  for (const Variable variable : circuit.latches)
    state += circuit.nodes[variable].reset == Reset::One ? '1' : '0';
  return state;
}

Stimulus parse_stimulus(const Circuit& circuit, std::string bytes, const std::string& path) {
  return StimulusReader(circuit, decode_text(std::move(bytes), path), path).read();
}

Stimulus read_stimulus(const Circuit& circuit, const std::string& path) {
  return parse_stimulus(circuit, read_input(path, (std::size_t(1) << 31) - 1), path);
}

Stimulus random_stimulus(const Circuit& circuit, std::int64_t seed, std::int64_t pattern,
                         std::int64_t cycles) {
  Stimulus stimulus = {reset_state(circuit), Waves(circuit.inputs, cycles)};
  char* bit = stimulus.inputs.bits.data();
  for (std::int64_t cycle = 0; cycle < cycles; ++cycle)
    for (u32 input = 0; input < circuit.inputs; ++input)
      *bit++ += draw_inputs(seed, pattern / 32, cycle, input / 4).word[input % 4] >> pattern % 32 & 1;
  return stimulus;
}

}  // namespace gcac::aig
