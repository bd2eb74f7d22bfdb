// Each step takes one gate, finds the patterns in which an output shows its value, and rebuilds it from other
// nodes without one of its fanins. A gate that loses its last use is a gain. Some steps spend a second gate,
// which is how the walk leaves a local minimum.

#include "compiler/logic/rewiring.hpp"

#include <utility>

#include "compiler/logic/resubstitution.hpp"

namespace gcac::logic {
namespace {

struct Wiring {
  std::vector<Gate> gates;    // By node.
  std::vector<NodeId> order;  // The gates in use, in topological order.
  std::vector<Signal> outputs;
};

class Walk {
 public:
  Walk(const Circuit& circuit, Columns patterns, Random& random, Work& work)
      : first_gate_(circuit.network.inputs().size() + 1),
        values_(std::move(patterns)),
        flipped_(0, values_.words()),
        on_(values_.words()),
        off_(values_.words()),
        random_(random),
        work_(work),
        resubstitution_(values_, random, work) {
    resize(circuit.network.size());
    now_.outputs = circuit.outputs;
    for (Signal output : now_.outputs) ++uses_[output.node()];
    for (NodeId node = first_gate_; node < circuit.network.size(); ++node) {
      set_gate(node, {circuit.network[node].fanins, circuit.network[node].table});
      now_.order.push_back(node);
    }
    best_ = now_;
  }

  Circuit run(Work limit) {
    Work allowance = limit - work_, last_gain = work_;
    // A few gates have few wirings, so a long time without a gain ends their walk.
    auto goes_on = [&] {
      Work gates = std::min<Work>(best_.order.size(), 12);
      return work_ < limit && work_ - last_gain < allowance * gates * gates / 144;
    };
    while (goes_on()) {
      std::vector<NodeId> sweep = now_.order;
      random_.shuffle(std::span(sweep));
      for (auto gate = sweep.begin(); gate != sweep.end() && goes_on(); ++gate) {
        if (uses_[*gate] > 0) step(*gate);
        if (now_.order.size() >= best_.order.size()) continue;
        best_ = now_;
        last_gain = work_;
      }
    }
    return best_circuit();
  }

 private:
  using Set = Resubstitution::Set;

  void resize(std::size_t nodes) {
    now_.gates.resize(nodes);
    uses_.resize(nodes);
    above_.resize(nodes);
    listed_.resize(nodes);
    values_.resize(nodes);
    flipped_.resize(nodes);
  }

  NodeId new_node() {
    if (spare_.empty()) {
      spare_.push_back(uses_.size());
      resize(uses_.size() + 1);
    }
    NodeId node = spare_.back();
    spare_.pop_back();
    return node;
  }

  void set_gate(NodeId node, Gate gate) {
    for (int i = 0; i < 3; ++i) {
      if (!depends_on(gate.table, i)) gate.fanins[i] = 0;
      ++uses_[gate.fanins[i]];
    }
    now_.gates[node] = gate;
    simulate(node);
  }

  void simulate(NodeId node) {
    values_.compute(node, now_.gates[node].table, now_.gates[node].fanins);
    work_ += 8 + 2 * values_.words();
  }

  void release(NodeId node) {
    if (--uses_[node] > 0 || node < first_gate_) return;
    spare_.push_back(node);
    for (NodeId fanin : now_.gates[node].fanins) release(fanin);
  }

  bool is_above(NodeId node) const { return above_[node] == step_; }

  // Marks the gate and those that depend on it, and finds where its value matters.
  void observe(NodeId gate) {
    int words = values_.words();
    bool is_output = std::ranges::any_of(now_.outputs, [&](Signal output) { return output.node() == gate; });
    above_[gate] = ++step_;
    for (int i = 0; i < words; ++i) flipped_[gate][i] = ~values_[gate][i];
    auto column = [&](NodeId node) { return is_above(node) ? flipped_[node] : values_[node]; };
    for (auto node = std::ranges::find(now_.order, gate) + 1; node != now_.order.end(); ++node) {
      auto [a, b, c] = now_.gates[*node].fanins;
      if (!is_above(a) && !is_above(b) && !is_above(c)) continue;
      above_[*node] = step_;
      if (is_output) continue;
      flipped_.compute(*node, now_.gates[*node].table, column(a), column(b), column(c));
      work_ += 8 + 2 * words;
    }
    std::ranges::fill(on_, is_output ? ~Word(0) : 0);
    for (Signal output : now_.outputs)
      if (NodeId node = output.node(); !is_output && is_above(node))
        for (int i = 0; i < words; ++i) on_[i] |= values_[node][i] ^ flipped_[node][i];
    for (int i = 0; i < words; ++i) {
      off_[i] = on_[i] & ~values_[gate][i];
      on_[i] &= values_[gate][i];
    }
    work_ += 200 + 20 * now_.order.size() + words * now_.outputs.size();
  }

  // The nodes that the observed gate may use.
  void list_candidates() {
    candidates_.clear();
    for (NodeId node = 0; node < first_gate_; ++node) candidates_.push_back(node);
    for (NodeId node : now_.order)
      if (!is_above(node)) candidates_.push_back(node);
  }

  std::optional<Signal> find_equal() const {
    for (NodeId node : candidates_) {
      Word unlike = 0, like = 0;
      for (int i = 0; i < values_.words() && (unlike == 0 || like == 0); ++i) {
        Word value = values_[node][i];
        unlike |= (on_[i] & ~value) | (off_[i] & value);
        like |= (on_[i] & value) | (off_[i] & ~value);
      }
      if (unlike == 0 || like == 0) return Signal(node, unlike != 0);
    }
    return {};
  }

  // The gate's fanins come first, and the first of all is the one to do without. Returns how many they are.
  int choose_divisors(NodeId gate) {
    divisors_.clear();
    auto add = [&](NodeId node) {
      if (node == 0 || listed_[node] == step_ || divisors_.size() == Resubstitution::max_divisors) return;
      listed_[node] = step_;
      divisors_.push_back(node);
    };
    for (NodeId fanin : now_.gates[gate].fanins) add(fanin);
    int fanins = divisors_.size();
    random_.shuffle(std::span(divisors_));
    if (candidates_.size() > Resubstitution::max_divisors) {
      for (int i = 0; i < fanins; ++i)
        for (NodeId below : now_.gates[divisors_[i]].fanins) add(below);
      for (std::size_t i = 0; i < Resubstitution::max_divisors; ++i)
        std::swap(candidates_[i], candidates_[i + random_.below(candidates_.size() - i)]);
    }
    for (NodeId node : candidates_) add(node);
    return fanins;
  }

  // Always if dropping the fanin gives a gate back. Otherwise now and then, while the circuit is near its
  // best.
  bool may_spend_a_gate(NodeId dropped) {
    constexpr int slack = 4;
    if (dropped >= first_gate_ && uses_[dropped] == 1) return true;
    return now_.order.size() < best_.order.size() + slack && random_.below(12) == 0;
  }

  void step(NodeId gate) {
    observe(gate);
    list_candidates();
    if (std::optional<Signal> equal = find_equal()) return substitute(gate, *equal);
    int fanins = choose_divisors(gate);
    resubstitution_.start(on_.data(), off_.data(), divisors_);
    Set all = ~Set(0) >> (Resubstitution::max_divisors - divisors_.size()), others = all & ~Set(1);
    std::optional<Replacement> found = resubstitution_.find(1, 0, others);
    Set present = (Set(1) << fanins) - 1;
    if (!found && may_spend_a_gate(divisors_[0]))
      found = resubstitution_.find(2, random_.next() & present & others, others);
    if (!found) {
      // The same wiring, with a third fanin if there is room, and another choice in the patterns that do not
      // matter.
      Set extra = fanins < 3 ? Set(1) << random_.below(divisors_.size()) : 0;
      found = resubstitution_.find(1, present | extra, 0);
    }
    if (found) replace(gate, *found);
  }

  void replace(NodeId gate, Replacement replacement) {
    Gate old = now_.gates[gate];
    if (replacement.inner && depends_on(replacement.outer.table, 0)) {
      NodeId inner = new_node();
      set_gate(inner, *replacement.inner);
      now_.order.push_back(inner);
      replacement.outer.fanins[0] = inner;
    }
    set_gate(gate, replacement.outer);
    for (NodeId fanin : old.fanins) release(fanin);
    settle(!std::equal(values_[gate], values_[gate] + values_.words(), flipped_[gate],
                       [](Word value, Word flipped) { return value == ~flipped; }));
  }

  void substitute(NodeId gate, Signal equal) {
    for (NodeId node : now_.order) {
      Gate& user = now_.gates[node];
      std::array<Table, 3> operands = {table_a, table_b, table_c};
      for (int i = 0; i < 3; ++i) {
        if (user.fanins[i] != gate) continue;
        user.fanins[i] = equal.node();
        if (equal.complemented()) operands[i] = ~operands[i];
      }
      user.table = apply(user.table, operands[0], operands[1], operands[2]);
    }
    for (Signal& output : now_.outputs)
      if (output.node() == gate) output = equal ^ output.complemented();
    uses_[equal.node()] += std::exchange(uses_[gate], 1);
    release(gate);
    settle(true);
  }

  // Drops unused gates, and moves those above the change behind all that it may have used.
  void settle(bool values_changed) {
    moved_.clear();
    std::erase_if(now_.order, [&](NodeId node) {
      if (uses_[node] > 0 && is_above(node)) moved_.push_back(node);
      return uses_[node] == 0 || is_above(node);
    });
    for (NodeId node : moved_) {
      now_.order.push_back(node);
      if (values_changed) simulate(node);
    }
  }

  Circuit best_circuit() const {
    Circuit circuit;
    std::vector<Signal> images(best_.gates.size());
    for (NodeId node = 1; node < first_gate_; ++node) images[node] = circuit.network.input();
    for (NodeId node : best_.order) {
      auto [fanins, table] = best_.gates[node];
      images[node] = circuit.network.lut(table, images[fanins[0]], images[fanins[1]], images[fanins[2]]);
    }
    for (Signal output : best_.outputs)
      circuit.outputs.push_back(images[output.node()] ^ output.complemented());
    return circuit;
  }

  NodeId first_gate_;
  Wiring now_, best_;
  std::vector<int> uses_;
  std::vector<NodeId> spare_;
  Columns values_;
  Columns flipped_;  // Above the observed gate: the values if it were complemented.
  std::vector<Word> on_, off_;
  std::uint32_t step_ = 0;
  std::vector<std::uint32_t> above_, listed_;  // The step that last marked each node.
  std::vector<NodeId> candidates_, divisors_, moved_;
  Random& random_;
  Work& work_;
  Resubstitution resubstitution_;
};

}  // namespace

Circuit rewire(const Circuit& circuit, Columns patterns, Random& random, Work& work, Work limit) {
  return Walk(circuit, std::move(patterns), random, work).run(limit);
}

}  // namespace gcac::logic
