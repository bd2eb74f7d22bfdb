#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace gcac::logic {

// A function of (a, b, c), written as for lop3 and vpternlog: its value is bit 4a + 2b + c. So the table of
// an expression is that expression of the three constants below.
using Table = std::uint8_t;
inline constexpr Table table_a = 0xF0, table_b = 0xCC, table_c = 0xAA;

// The function, of every bit of three words.
template <class Word>
constexpr Word apply(Table table, Word a, Word b, Word c) {
  auto entry = [table](int row) { return Word(Word(0) - Word(table >> row & 1)); };
  auto choose = [](Word by, Word one, Word zero) { return Word(zero ^ (by & (one ^ zero))); };
  auto pair = [&](int row) { return choose(c, entry(row + 1), entry(row)); };
  return choose(a, choose(b, pair(6), pair(4)), choose(b, pair(2), pair(0)));
}

// Operand 0 is a.
constexpr bool depends_on(Table table, int operand) {
  constexpr Table zero_rows[] = {0x0F, 0x33, 0x55};
  return ((table ^ table >> (4 >> operand)) & zero_rows[operand]) != 0;
}

// A place in a Network. Node 0 is the constant false.
using NodeId = std::uint32_t;

// A node or its complement. The default is false.
class Signal {
 public:
  constexpr Signal() = default;
  constexpr explicit Signal(NodeId node, bool complemented = false) : code_(node * 2 + complemented) {}
  static constexpr Signal constant(bool value) { return Signal(0, value); }

  constexpr NodeId node() const { return code_ >> 1; }
  constexpr bool complemented() const { return code_ & 1; }
  constexpr bool is_constant() const { return node() == 0; }
  constexpr std::uint32_t code() const { return code_; }

  constexpr Signal operator~() const { return *this ^ true; }
  constexpr Signal operator^(bool complement) const { return Signal(node(), complemented() != complement); }
  constexpr auto operator<=>(const Signal&) const = default;

 private:
  std::uint32_t code_ = 0;
};

inline constexpr Signal false_signal = Signal::constant(false), true_signal = Signal::constant(true);

struct Node {
  // A gate's a, b and c: distinct earlier nodes in rising order, and the table depends on each. A gate of
  // two has node 0 as c, and its table ignores c.
  std::array<NodeId, 3> fanins = {};
  std::int32_t input = -1;  // An input's number.
  std::uint8_t arity = 0;   // 2 or 3 for a gate.
  Table table = 0;
  bool kept = false;
  bool uniform = false;  // A uniform input, or a gate of uniform nodes alone.

  bool is_input() const { return input >= 0; }
  bool is_gate() const { return arity != 0; }
  std::span<const NodeId> used_fanins() const { return {fanins.data(), arity}; }
};

// Gates of up to three inputs, in topological order. Constants, repeated operands and complements are folded
// into the tables, and no two gates have the same fanins and the same or the opposite function. A call that
// adds a gate returns it plain.
class Network {
 public:
  Network() : nodes_(1) {}

  // Inputs are numbered from 0 as they are made. A uniform one is the same for many evaluations, so that
  // gates of uniform inputs alone can be hoisted, and count as free.
  Signal input(bool uniform = false);

  Signal lut(Table table, Signal a, Signal b, Signal c = false_signal);
  Signal and_(Signal a, Signal b) { return lut(table_a & table_b, a, b); }
  Signal or_(Signal a, Signal b) { return lut(table_a | table_b, a, b); }
  Signal xor_(Signal a, Signal b) { return lut(table_a ^ table_b, a, b); }
  Signal mux(Signal condition, Signal if_true, Signal if_false) {
    return lut(0xCA, condition, if_true, if_false);
  }
  Signal xor3(Signal a, Signal b, Signal c) { return lut(0x96, a, b, c); }
  Signal majority(Signal a, Signal b, Signal c) { return lut(0xE8, a, b, c); }

  // Marks a gate that the caller will share between evaluations. It counts as free, and if it is still used
  // after optimize(), it is the same table of the same functions, even where `care` is false. The gates below
  // it are mapped, but not resynthesised. Returns its argument.
  Signal keep(Signal signal);

  NodeId size() const { return nodes_.size(); }
  const Node& operator[](NodeId node) const { return nodes_[node]; }
  // By input number.
  std::span<const NodeId> inputs() const { return inputs_; }

 private:
  Signal find_or_add(const Node& gate);
  NodeId& bucket_of(const Node& gate);

  std::vector<Node> nodes_;
  std::vector<NodeId> inputs_;
  std::vector<NodeId> buckets_;  // Open addressing; 0 is empty.
};

// For each node, whether one of `roots` depends on it.
std::vector<bool> cone_of(const Network& network, std::span<const Signal> roots);

// For each node, whether it costs nothing: it is no gate, is uniform, is kept or lies below a kept gate.
std::vector<bool> free_nodes(const Network& network);

// The number of gates that `outputs` need, less the free ones. An unused kept gate makes nothing free.
int cost(const Network& network, std::span<const Signal> outputs);

// The outputs for 64 patterns, given a word for each input.
std::vector<std::uint64_t> simulate(const Network& network, std::span<const Signal> outputs,
                                    std::span<const std::uint64_t> inputs);

}  // namespace gcac::logic
