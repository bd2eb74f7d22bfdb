// When each node of a stencil is computed. A node's history is the last time that its row is used less the
// time that it is computed, and these times obey difference constraints. So this is register retiming
// (Leiserson and Saxe, 1991): from the earliest schedule, delay the best set by one until none gains.

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "compiler/strategy/stencil.hpp"

namespace gcac::strategy {
namespace {

constexpr int unlimited = 1 << 28;

// The set of greatest gain that holds all that its members require, by a minimum cut.
class Closure {
 public:
  explicit Closure(const std::vector<int>& gains)
      : sink_(int(gains.size())), source_(sink_ + 1), edges_from_(source_ + 1) {
    for (int n = 0; n < sink_; ++n) {
      if (gains[n] > 0) connect(source_, n, gains[n]);
      if (gains[n] < 0) connect(n, sink_, -gains[n]);
    }
  }

  void require(int member, int other) { connect(member, other, unlimited); }

  // The smallest such set, so it is empty where nothing is gained.
  std::vector<bool> best() {
    for (bool flowed = true; flowed;) {
      flowed = false;
      seen_.assign(edges_from_.size(), false);
      while (push(source_)) flowed = true;
    }
    return seen_;
  }

 private:
  struct Edge {
    int to, room;
  };

  void connect(int from, int to, int room) {
    for (const auto& [start, edge] : {std::pair(from, Edge{to, room}), std::pair(to, Edge{from, 0})}) {
      edges_from_[start].push_back(int(edges_.size()));
      edges_.push_back(edge);
    }
  }

  bool push(int at) {
    if (at == sink_) return true;
    seen_[at] = true;
    for (const int edge : edges_from_[at]) {
      if (edges_[edge].room == 0 || seen_[edges_[edge].to] || !push(edges_[edge].to)) continue;
      --edges_[edge].room;
      ++edges_[edge ^ 1].room;
      seen_[at] = false;
      return true;
    }
    return false;
  }

  int sink_, source_;
  std::vector<std::vector<int>> edges_from_;
  std::vector<Edge> edges_;
  std::vector<bool> seen_;
};

// Calls visit(consumer, its lag, tap) for each use of a node that is not steady. Outputs are consumer -1.
template <class Visit>
void for_each_use(Stencil& stencil, Visit visit) {
  for (int n = 0; n < std::ssize(stencil.nodes); ++n)
    for (const Tap& tap : stencil.nodes[n].operands)
      if (!stencil.nodes[tap.node].is_steady()) visit(n, stencil.nodes[n].lag, tap);
  for (const Tap* tap : stencil.results())
    if (!stencil.nodes[tap->node].is_steady()) visit(-1, stencil.lag, *tap);
}

void measure_histories(Stencil& stencil) {
  for (Node& node : stencil.nodes) node.history = 0;
  for_each_use(stencil, [&](int /*consumer*/, int lag, const Tap& tap) {
    int& history = stencil.nodes[tap.node].history;
    history = std::max(history, stencil.delay(lag, tap));
  });
}

// Member n delays node n, and member count + n its last use.
bool delay_best_set(Stencil& stencil) {
  const int count = int(stencil.nodes.size());
  std::vector<int> gains(2 * count);
  for (int n = 0; n < count; ++n) {
    const Node& node = stencil.nodes[n];
    gains[n] = node.is_steady() || node.kind == Node::Kind::Input ? -unlimited : node.words;
    gains[count + n] = -node.words;
  }
  for_each_use(stencil, [&](int consumer, int lag, const Tap& tap) {
    if (consumer < 0 && stencil.delay(lag, tap) == 0) gains[tap.node] = -unlimited;
  });
  Closure closure(gains);
  for_each_use(stencil, [&](int consumer, int lag, const Tap& tap) {
    if (consumer >= 0 && stencil.delay(lag, tap) == 0) closure.require(tap.node, consumer);
    if (consumer >= 0 && stencil.delay(lag, tap) == stencil.nodes[tap.node].history)
      closure.require(consumer, count + tap.node);
  });
  const std::vector<bool> chosen = closure.best();
  for (int n = 0; n < count; ++n) stencil.nodes[n].lag += chosen[n];
  return std::find(chosen.begin(), chosen.begin() + count, true) != chosen.begin() + count;
}

struct Reach {
  int west = 0, east = 0, above = 0, below = 0, before = 0;

  void include(const Reach& operand, const Tap& tap) {
    west = std::max(west, operand.west + std::max(0, -tap.dx));
    east = std::max(east, operand.east + std::max(0, tap.dx));
    above = std::max(above, operand.above - tap.across);
    below = std::max(below, operand.below + tap.across);
    before = std::max(before, operand.before - tap.along);
  }
};

// Of a cell's draw that shares no Philox call with its neighbours. A warp waits for its slowest lane.
double cost_alone(const Instruction& draw) {
  const double calls = draw.op == Op::DrawWords ? 1 : draw.op == Op::DrawDigits ? double(draw.immediate) : 7;
  return calls * cost_of(draw);
}

// A lane has four cells, and holds each that it takes from another lane for as long as its own.
double most_live_words(Stencil& stencil) {
  const int count = int(stencil.nodes.size());
  std::vector<int> last_uses(count), west(count), east(count);
  for_each_use(stencil, [&](int consumer, int lag, const Tap& tap) {
    if (stencil.delay(lag, tap) != 0 || stencil.nodes[tap.node].history > 0) return;
    last_uses[tap.node] = consumer < 0 ? count : consumer;
    west[tap.node] = std::min(west[tap.node], tap.dx);
    east[tap.node] = std::max(east[tap.node], tap.dx);
  });
  std::vector<double> changes(count + 1);
  for (int n = 0; n < count; ++n) {
    if (last_uses[n] <= n) continue;
    const double words = stencil.nodes[n].words * (1 + 0.25 * std::min(east[n] - west[n], 8));
    changes[n] += words;
    changes[last_uses[n]] -= words;
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return std::ranges::max(changes);
}

void measure(Stencil& stencil) {
  std::vector<Reach> reaches(stencil.nodes.size());
  Reach whole;
  std::set<std::tuple<int, int, int>> shifts;
  const auto use = [&](Reach& reach, int lag, const Tap& tap) {
    reach.include(reaches[tap.node], tap);
    if (tap.across != 0) stencil.crossings.emplace(tap.node, stencil.delay(lag, tap), tap.across);
    if (tap.dx != 0 && shifts.emplace(tap.node, stencil.delay(lag, tap), tap.dx).second)
      stencil.operations += 0.25 * std::min(4, std::abs(tap.dx));
  };
  for (std::size_t n = 0; n < reaches.size(); ++n) {
    Node& node = stencil.nodes[n];
    for (const Tap& tap : node.operands) use(reaches[n], node.lag, tap);
    node.above = reaches[n].above;
    node.before = reaches[n].before;
    node.below = reaches[n].below;
    stencil.kept_words += node.history * node.words;
    if (node.kind == Node::Kind::Gate || node.kind == Node::Kind::BoundaryFill) stencil.operations += 1;
    // Ghost n of a mirror comes from 2n + 1 cells away.
    stencil.operations += node.ghosts[0] * node.ghosts[0] + 0.5 * node.ghosts[1] * node.ghosts[1];
    // A Philox call is 20 logic operations for four words, and a warp waits for about 13 digits.
    if (node.kind == Node::Kind::Digit) stencil.operations += 6;
    if (node.kind == Node::Kind::Chance) stencil.operations += 13 * (8 + double(node.operands.size()));
    if (node.kind == Node::Kind::Draw)
      stencil.operations += cost_alone(stencil.bodies[node.rule][node.value]);
    if (node.kind == Node::Kind::Operation)
      stencil.operations += cost_of(stencil.bodies[node.rule][node.value]);
  }
  for (const Tap* tap : stencil.results()) use(whole, stencil.lag, *tap);
  for (const std::vector<Tap>& term : stencil.terms) stencil.operations += 2 * double(term.size());
  stencil.live_words = most_live_words(stencil);
  stencil.shifts = int(shifts.size());
  stencil.side = std::max(whole.west, whole.east);
  stencil.margin = std::max(whole.above, whole.below);
  stencil.before = whole.before;
}

}  // namespace

void retime(Stencil& stencil) {
  for_each_use(stencil, [&](int consumer, int /*lag*/, const Tap& tap) {
    int& lag = consumer < 0 ? stencil.lag : stencil.nodes[consumer].lag;
    lag = std::max(lag, stencil.nodes[tap.node].lag + tap.along);
  });
  do measure_histories(stencil);
  while (delay_best_set(stencil));
  measure(stencil);
}

}  // namespace gcac::strategy
