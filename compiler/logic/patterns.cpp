#include "compiler/logic/patterns.hpp"

#include <bit>
#include <map>
#include <set>

namespace gcac::logic {
namespace {

int words_for(std::size_t variables) { return variables <= 6 ? 1 : 1 << (variables - 6); }

// Nodes of a network, simulated on every combination of some variables.
class Exhaustive {
 public:
  Exhaustive(const Network& network, std::size_t variables)
      : network_(network), columns_(1, words_for(variables)) {
    places_[0] = 0;
  }

  void set_variable(NodeId node, int variable) {
    Word* column = columns_[add(node)];
    for (int i = 0; i < columns_.words(); ++i) column[i] = variable_word(variable, i);
  }

  // The variables must cut the node off from the inputs.
  const Word* operator[](NodeId node) { return columns_[place_of(node)]; }
  Work work() const { return 2 * places_.size() * columns_.words(); }

 private:
  NodeId add(NodeId node) {
    NodeId place = places_.size();
    columns_.resize(place + 1);
    return places_[node] = place;
  }

  NodeId place_of(NodeId node) {
    if (auto known = places_.find(node); known != places_.end()) return known->second;
    std::array<NodeId, 3> fanins = network_[node].fanins;
    for (NodeId& fanin : fanins) fanin = place_of(fanin);
    NodeId place = add(node);
    columns_.compute(place, network_[node].table, fanins);
    return place;
  }

  const Network& network_;
  std::map<NodeId, NodeId> places_;
  Columns columns_;
};

// Moves a cut from the leaves towards the inputs, as far as it finds paths that meet: only those tie the
// values of the leaves together.
std::vector<NodeId> deeper_cut(const Network& network, const std::vector<NodeId>& leaves, int limit) {
  constexpr int max_moves = 200;
  std::vector<int> levels(network.size());
  for (NodeId node = 1; node < network.size(); ++node)
    for (NodeId fanin : network[node].used_fanins()) levels[node] = std::max(levels[node], levels[fanin] + 1);
  std::set<NodeId> seen(leaves.begin(), leaves.end());
  std::vector<NodeId> cut = leaves, useful = leaves;
  auto unseen_fanins = [&](NodeId node) {
    return int(std::ranges::count_if(network[node].used_fanins(),
                                     [&](NodeId fanin) { return !seen.contains(fanin); }));
  };
  auto can_pass = [&](NodeId node) {
    return network[node].is_gate() && int(cut.size()) + unseen_fanins(node) - 1 <= limit;
  };
  for (int move = 0; move < max_moves; ++move) {
    auto next = std::ranges::max_element(cut, {}, [&](NodeId node) {
      return std::tuple(can_pass(node), unseen_fanins(node) == 0, levels[node]);
    });
    if (next == cut.end() || !can_pass(*next)) break;
    const Node& gate = network[*next];
    bool paths_meet = unseen_fanins(*next) < gate.arity;
    cut.erase(next);
    for (NodeId fanin : gate.used_fanins())
      if (seen.insert(fanin).second) cut.push_back(fanin);
    if (paths_meet) useful = cut;
  }
  return useful;
}

}  // namespace

PatternFinder::PatternFinder(const Network& network, Signal care) : care_network_(network) {
  std::set<Signal> seen;
  for (std::vector<Signal> open = {care}; !open.empty();) {
    Signal signal = open.back();
    open.pop_back();
    if (signal.is_constant() || !seen.insert(signal).second) continue;
    const Node& node = network[signal.node()];
    Table rows = signal.complemented() ? ~node.table : node.table;
    if (!node.is_gate() || std::popcount(rows) != 8 >> node.arity) {
      add_term(signal);
      continue;
    }
    for (int i = 0; i < node.arity; ++i)
      open.emplace_back(node.fanins[i], !(std::countr_zero(rows) >> (2 - i) & 1));
  }
}

// Leaving a term out only loses freedom, so a large one is left out.
void PatternFinder::add_term(Signal signal) {
  constexpr std::size_t max_cone = 1000;
  std::set<NodeId> seen = {signal.node()};
  std::vector<NodeId> cone = {signal.node()};
  for (std::size_t i = 0; i < cone.size(); ++i) {
    if (cone.size() > max_cone) return;
    for (NodeId fanin : care_network_[cone[i]].used_fanins())
      if (seen.insert(fanin).second) cone.push_back(fanin);
  }
  std::erase_if(cone, [&](NodeId node) { return !care_network_[node].is_input(); });
  terms_.push_back({signal, std::move(cone)});
}

// The terms that read some variable. Their other inputs become variables too.
std::vector<const PatternFinder::Term*> PatternFinder::terms_near(const Network& network,
                                                                  std::vector<NodeId>& variables,
                                                                  int limit) const {
  std::vector<const Term*> near;
  for (const Term& term : terms_) {
    std::vector<NodeId> missing;
    for (NodeId input : term.inputs)
      if (NodeId node = network.inputs()[care_network_[input].input];
          std::ranges::count(variables, node) == 0)
        missing.push_back(node);
    if (missing.size() == term.inputs.size() || int(variables.size() + missing.size()) > limit) continue;
    variables.insert(variables.end(), missing.begin(), missing.end());
    near.push_back(&term);
  }
  return near;
}

std::vector<Word> PatternFinder::care_column(const Network& network, std::vector<NodeId>& variables,
                                             int limit) const {
  std::vector<const Term*> terms = terms_near(network, variables, limit);
  Exhaustive values(care_network_, variables.size());
  for (std::size_t i = 0; i < variables.size(); ++i)
    if (const Node& node = network[variables[i]]; node.is_input())
      values.set_variable(care_network_.inputs()[node.input], i);
  std::vector<Word> care(words_for(variables.size()), ~Word(0));
  for (const Term* term : terms) {
    const Word* column = values[term->signal.node()];
    for (std::size_t i = 0; i < care.size(); ++i)
      care[i] &= term->signal.complemented() ? ~column[i] : column[i];
  }
  return care;
}

// Each code has a bit for each leaf.
std::vector<std::uint32_t> PatternFinder::leaf_codes(const Network& network, const Window& window,
                                                     int variable_limit, Work& work) const {
  std::vector<NodeId> variables = deeper_cut(network, window.leaves, variable_limit);
  std::vector<Word> care = care_column(network, variables, variable_limit);
  Exhaustive values(network, variables.size());
  for (std::size_t i = 0; i < variables.size(); ++i) values.set_variable(variables[i], i);
  std::vector<std::uint16_t> codes(care.size() * 64);
  for (std::size_t leaf = 0; leaf < window.leaves.size(); ++leaf) {
    const Word* column = values[window.leaves[leaf]];
    for (std::size_t i = 0; i < codes.size(); ++i) codes[i] |= (column[i / 64] >> i % 64 & 1) << leaf;
  }
  work += values.work() + codes.size() * (window.leaves.size() + 2);
  std::vector<bool> occurs(1 << window.leaves.size());
  for (std::size_t i = 0; i < codes.size(); ++i)
    if (care[i / 64] >> i % 64 & 1) occurs[codes[i]] = true;
  std::vector<std::uint32_t> distinct;
  for (std::uint32_t code = 0; code < occurs.size(); ++code)
    if (occurs[code]) distinct.push_back(code);
  if (distinct.empty()) distinct.push_back(0);
  return distinct;
}

Columns PatternFinder::patterns_of(const Network& network, const Window& window, int variable_limit,
                                   Work& work) const {
  std::vector<std::uint32_t> codes = leaf_codes(network, window, variable_limit, work);
  Columns columns(window.sources.size() + 1, (codes.size() + 63) / 64);
  auto column_of = [&](NodeId node) {
    return NodeId(std::ranges::upper_bound(window.sources, node) - window.sources.begin());
  };
  std::size_t leaf = 0;
  for (NodeId source : window.sources) {
    if (leaf == window.leaves.size() || window.leaves[leaf] != source) {
      auto [a, b, c] = network[source].fanins;
      columns.compute(column_of(source), network[source].table, {column_of(a), column_of(b), column_of(c)});
      continue;
    }
    // The last word is filled up with repeats.
    Word* column = columns[column_of(source)];
    for (int i = 0; i < columns.words() * 64; ++i)
      column[i / 64] |= Word(codes[i % codes.size()] >> leaf & 1) << i % 64;
    ++leaf;
  }
  return columns;
}

}  // namespace gcac::logic
