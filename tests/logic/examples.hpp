#pragma once

// Circuits as a plain bit-blaster would make them.

#include <bit>
#include <functional>

#include "compiler/logic/optimize.hpp"
#include "compiler/logic/search.hpp"
#include "compiler/logic/synthesize.hpp"

namespace gcac::logic {

struct Example {
  Network network;
  std::vector<Signal> outputs;
  Signal care = true_signal;

  std::vector<Signal> inputs(int count) {
    std::vector<Signal> made(count);
    for (Signal& input : made) input = network.input();
    return made;
  }

  Signal is_one_of(const std::vector<Signal>& number, unsigned values) {
    Signal any = false_signal;
    for (int value = 0; values >> value != 0; ++value) {
      Signal equal = Signal::constant(values >> value & 1);
      for (std::size_t i = 0; i < number.size(); ++i)
        equal = network.and_(equal, number[i] ^ !(value >> i & 1));
      any = network.or_(any, equal);
    }
    return any;
  }

  // Three kept row sums, added up, less the centre.
  std::vector<Signal> neighbour_count(const std::vector<Signal>& cells) {
    std::array<Signal, 3> low, high;
    for (int row = 0; row < 3; ++row) {
      low[row] = network.keep(network.xor3(cells[3 * row], cells[3 * row + 1], cells[3 * row + 2]));
      high[row] = network.keep(network.majority(cells[3 * row], cells[3 * row + 1], cells[3 * row + 2]));
    }
    Signal twos = network.majority(low[0], low[1], low[2]), more = network.xor3(high[0], high[1], high[2]);
    Signal fours = network.majority(high[0], high[1], high[2]), carry = network.and_(twos, more);
    std::vector<Signal> count = {network.xor3(low[0], low[1], low[2]), network.xor_(twos, more),
                                 network.xor_(fours, carry), network.and_(fours, carry)};
    Signal borrow = cells[4];
    for (Signal& bit : count) {
      Signal difference = network.xor_(bit, borrow);
      borrow = network.and_(~bit, borrow);
      bit = difference;
    }
    return count;
  }
};

// Bit n of `birth` and `survival` is for n neighbours.
inline Example life_like(unsigned birth, unsigned survival) {
  Example example;
  std::vector<Signal> cells = example.inputs(9), count = example.neighbour_count(cells);
  example.outputs = {
      example.network.mux(cells[4], example.is_one_of(count, survival), example.is_one_of(count, birth))};
  return example;
}

// States 0 to 3 are empty, head, tail and wire.
inline Example wireworld() {
  Example example;
  Network& network = example.network;
  std::vector<Signal> low = example.inputs(9), high = example.inputs(9), heads(9);
  for (int i = 0; i < 9; ++i) heads[i] = network.and_(low[i], ~high[i]);
  Signal fires = example.is_one_of(example.neighbour_count(heads), 0b110);
  Signal tail = network.and_(~low[4], high[4]), wire = network.and_(low[4], high[4]);
  example.outputs = {network.or_(tail, wire),
                     network.or_(network.or_(heads[4], tail), network.and_(wire, ~fires))};
  return example;
}

inline std::vector<TruthTable> tables_of(int inputs, int outputs,
                                         const std::function<unsigned(unsigned)>& function) {
  std::vector<TruthTable> tables(outputs);
  for (unsigned entry = 0; entry < 1U << inputs; ++entry)
    for (unsigned value = function(entry); TruthTable & table : tables)
      table.push_back(value & 1), value >>= 1;
  return tables;
}

inline Example tabulated(int inputs, int outputs, const std::function<unsigned(unsigned)>& function) {
  Example example;
  example.outputs = synthesize(example.network, example.inputs(inputs), tables_of(inputs, outputs, function));
  return example;
}

// Bits 0 to 5 are the movers, 6 is the rest particle, 7 is random and 8 is a barrier.
inline unsigned fhp_collision(unsigned site) {
  constexpr unsigned rest = 64;
  auto turned = [](unsigned state, int by) { return (state & rest) | ((state & 63) * 65 >> (6 - by) & 63); };
  unsigned state = site & 127, coin = site >> 7 & 1;
  if (site >> 8) return turned(state, 3);
  unsigned dual = std::popcount(state) > 3 ? 127 : 0;
  const std::vector<std::vector<unsigned>> cycles = {{011, 022, 044},
                                                     {rest | 011, rest | 022, rest | 044},
                                                     {025, 052},
                                                     {rest | 001, 042},
                                                     {023, 045, rest | 042}};
  for (const std::vector<unsigned>& cycle : cycles)
    for (int by = 0; by < 6; ++by)
      for (std::size_t i = 0; i < cycle.size(); ++i)
        if (turned(cycle[i], by) == (state ^ dual))
          return turned(cycle[(i + (coin ? 1 : cycle.size() - 1)) % cycle.size()], by) ^ dual;
  return state;
}

// Fanins are mostly recent gates, so that paths meet again.
inline Example random_example(Random& random, int inputs, int gates, int outputs) {
  Example example;
  std::vector<Signal> signals(inputs);
  for (Signal& input : signals) input = example.network.input(random.below(5) == 0);
  auto pick = [&] {
    std::size_t reach = random.below(4) == 0 ? signals.size() : std::min<std::size_t>(signals.size(), 20);
    Signal signal = signals[signals.size() - 1 - random.below(reach)];
    return signal ^ random.below(2);
  };
  for (int i = 0; i < gates; ++i) {
    std::array operands = {pick(), pick(), random.below(2) ? pick() : false_signal};
    Signal gate = example.network.lut(random.next(), operands[0], operands[1], operands[2]);
    if (!gate.is_constant())
      signals.push_back(i < 20 && random.below(8) == 0 ? example.network.keep(gate) : gate);
  }
  for (int i = 0; i < outputs; ++i) example.outputs.push_back(pick());
  return example;
}

}  // namespace gcac::logic
