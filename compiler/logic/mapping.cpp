// Priority cuts, chosen by area flow and then by exact area.

#include "compiler/logic/mapping.hpp"

#include <algorithm>
#include <ranges>

#include "compiler/logic/copy.hpp"

namespace gcac::logic {
namespace {

// A node's function of up to three earlier nodes.
struct Cut {
  std::array<NodeId, 3> leaves = {};  // Rising, then zeros.
  std::uint8_t size = 0;
  Table table = 0;

  std::span<const NodeId> used_leaves() const { return {leaves.data(), size}; }

  bool add_leaves_of(const Cut& other) {
    for (NodeId leaf : other.used_leaves()) {
      int place = 0;
      while (place < size && leaves[place] < leaf) ++place;
      if (place < size && leaves[place] == leaf) continue;
      if (size == 3) return false;
      for (int i = size++; i > place; --i) leaves[i] = leaves[i - 1];
      leaves[place] = leaf;
    }
    return true;
  }

  // The same function of the leaves of `other`. It must not depend on a leaf that `other` lacks.
  Table table_over(const Cut& other) const {
    auto column = [&](NodeId leaf) -> Table {
      auto [a, b, c] = other.leaves;
      return leaf == a ? table_a : leaf == b ? table_b : leaf == c ? table_c : 0;
    };
    return apply(table, column(leaves[0]), column(leaves[1]), column(leaves[2]));
  }

  Cut without_idle_leaves() const {
    Cut needed;
    for (int i = 0; i < size; ++i)
      if (depends_on(table, i)) needed.leaves[needed.size++] = leaves[i];
    needed.table = needed.size == size ? table : table_over(needed);
    return needed;
  }
};

struct CutSet {
  static constexpr int capacity = 6;
  std::array<Cut, capacity> cuts;
  int size = 0;

  const Cut* begin() const { return cuts.data(); }
  const Cut* end() const { return cuts.data() + size; }
};

class Mapper {
 public:
  Mapper(const Network& network, std::span<const Signal> outputs)
      : network_(network),
        roots_(outputs.begin(), outputs.end()),
        cuts_(network.size()),
        chosen_(network.size()),
        flow_(network.size()),
        expected_uses_(network.size()),
        uses_(network.size()) {
    for (NodeId node = 0; node < network.size(); ++node)
      if (network[node].kept) roots_.emplace_back(node);
    std::vector<bool> needed = cone_of(network, roots_);
    for (NodeId node = 0; node < network.size(); ++node) {
      if (!needed[node] || !network[node].is_gate()) continue;
      gates_.push_back(node);
      chosen_[node] = own_cut(node);
    }
  }

  Circuit map(std::span<const Signal> outputs) {
    count_uses();
    int given_area = area();
    std::ranges::copy(uses_, expected_uses_.begin());
    for (NodeId gate : gates_) {
      find_cuts(gate);
      choose_by_flow(gate);
    }
    for (int pass = 0; pass < 2; ++pass) {
      count_uses();
      for (NodeId gate : gates_) {
        expected_uses_[gate] = (expected_uses_[gate] + 2.0F * std::max(uses_[gate], 1)) / 3;
        choose_by_flow(gate);
      }
    }
    if (recover_area() > given_area) {
      // Area flow can mislead on a network that is well mapped already.
      for (NodeId gate : gates_) chosen_[gate] = own_cut(gate);
      recover_area();
    }

    Copy copy(network_);
    for (NodeId gate : gates_)
      if (uses_[gate] > 0) copy.make(gate, chosen_[gate].table, chosen_[gate].leaves);
    return {std::move(copy.network), copy[outputs]};
  }

 private:
  // Bounds the exact area, which would take quadratic time on a long chain.
  static constexpr int area_depth = 6;

  Cut own_cut(NodeId gate) const {
    return {network_[gate].fanins, network_[gate].arity, network_[gate].table};
  }

  bool costs(NodeId node) const {
    return network_[node].is_gate() && !network_[node].kept && !network_[node].uniform;
  }

  float flow_of(const Cut& cut) const {
    return (cut.size > 1) + flow_[cut.leaves[0]] + flow_[cut.leaves[1]] + flow_[cut.leaves[2]];
  }

  // The fanin as a leaf, and then its cuts.
  int choices_for(NodeId fanin, std::array<Cut, CutSet::capacity + 1>& choices) const {
    choices[0] = fanin == 0 ? Cut{} : Cut{{fanin, 0, 0}, 1, table_a};
    if (network_[fanin].kept) return 1;
    std::ranges::copy(cuts_[fanin], choices.begin() + 1);
    return cuts_[fanin].size + 1;
  }

  void find_cuts(NodeId gate) {
    const Node& node = network_[gate];
    if (node.kept) return offer(gate, own_cut(gate));
    std::array<Cut, CutSet::capacity + 1> a, b, c;
    int a_count = choices_for(node.fanins[0], a), b_count = choices_for(node.fanins[1], b),
        c_count = choices_for(node.fanins[2], c);
    for (const Cut& first : std::span(a).first(a_count))
      for (const Cut& second : std::span(b).first(b_count)) {
        Cut pair = first;
        if (!pair.add_leaves_of(second)) continue;
        for (const Cut& third : std::span(c).first(c_count)) {
          Cut cut = pair;
          if (!cut.add_leaves_of(third)) continue;
          cut.table = apply(node.table, first.table_over(cut), second.table_over(cut), third.table_over(cut));
          offer(gate, cut.without_idle_leaves());
        }
      }
  }

  // Keeps the set sorted. A narrow cut is worth a little more, because the fanouts can extend it.
  void offer(NodeId gate, const Cut& cut) {
    CutSet& set = cuts_[gate];
    if (std::ranges::any_of(set, [&](const Cut& other) { return other.leaves == cut.leaves; })) return;
    auto rank = [&](const Cut& ranked) { return flow_of(ranked) + 0.5F * ranked.size; };
    int place = set.size;
    for (; place > 0 && rank(cut) < rank(set.cuts[place - 1]); --place)
      if (place < CutSet::capacity) set.cuts[place] = set.cuts[place - 1];
    if (place < CutSet::capacity) set.cuts[place] = cut;
    set.size = std::min(set.size + 1, CutSet::capacity);
  }

  void choose_by_flow(NodeId gate) {
    chosen_[gate] = *std::ranges::min_element(cuts_[gate], {}, [&](const Cut& cut) { return flow_of(cut); });
    if (costs(gate)) flow_[gate] = flow_of(chosen_[gate]) / expected_uses_[gate];
  }

  void count_uses() {
    std::ranges::fill(uses_, 0);
    for (Signal root : roots_) ++uses_[root.node()];
    for (NodeId gate : std::views::reverse(gates_))
      if (uses_[gate] > 0)
        for (NodeId leaf : chosen_[gate].used_leaves()) ++uses_[leaf];
  }

  // Adds `change`, 1 or -1, to the uses of the leaves, and so on below each that comes into or goes out of
  // use. Returns how many did, and logs every change.
  int try_uses(const Cut& cut, int change, int depth) {
    int changed = 0;
    for (NodeId leaf : cut.used_leaves()) {
      log_.push_back(leaf);
      uses_[leaf] += change;
      if (uses_[leaf] == (change > 0) && costs(leaf))
        changed += 1 + (depth > 0 ? try_uses(chosen_[leaf], change, depth - 1) : 0);
    }
    return changed;
  }

  void undo_uses(std::size_t log_size, int change) {
    for (; log_.size() > log_size; log_.pop_back()) uses_[log_.back()] -= change;
  }

  // The same to any depth, and for good.
  void change_uses(const Cut& cut, int change) {
    for (log_.assign(cut.leaves.begin(), cut.leaves.begin() + cut.size); !log_.empty();) {
      NodeId leaf = log_.back();
      log_.pop_back();
      uses_[leaf] += change;
      if (uses_[leaf] == (change > 0))
        for (NodeId below : chosen_[leaf].used_leaves()) log_.push_back(below);
    }
  }

  void choose_by_area(NodeId gate) {
    bool used = uses_[gate] > 0;
    Cut old = chosen_[gate];
    if (used) try_uses(old, -1, area_depth);
    std::size_t released = log_.size();
    auto price_of = [&](const Cut& cut) {
      int added = (cut.size > 1) + try_uses(cut, 1, area_depth);
      undo_uses(released, 1);
      return std::pair(added, flow_of(cut));
    };
    auto least = price_of(old);
    for (const Cut& cut : cuts_[gate])
      if (auto price = price_of(cut); price < least) least = price, chosen_[gate] = cut;
    undo_uses(0, -1);
    if (!used || chosen_[gate].leaves == old.leaves) return;
    change_uses(chosen_[gate], 1);
    change_uses(old, -1);
  }

  int area() const {
    return std::ranges::count_if(
        gates_, [&](NodeId gate) { return uses_[gate] > 0 && costs(gate) && chosen_[gate].size > 1; });
  }

  int recover_area() {
    count_uses();
    for (int pass = 0; pass < 2; ++pass)
      for (NodeId gate : gates_) choose_by_area(gate);
    return area();
  }

  const Network& network_;
  std::vector<Signal> roots_;
  std::vector<NodeId> gates_;
  std::vector<CutSet> cuts_;
  std::vector<Cut> chosen_;
  std::vector<float> flow_;  // A node's cone, in gates, divided among those that use it.
  std::vector<float> expected_uses_;
  std::vector<int> uses_;
  std::vector<NodeId> log_;
};

}  // namespace

Circuit map_to_luts(const Network& network, std::span<const Signal> outputs) {
  return Mapper(network, outputs).map(outputs);
}

}  // namespace gcac::logic
