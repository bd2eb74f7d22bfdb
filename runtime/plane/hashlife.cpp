#include "runtime/plane/hashlife.hpp"

#include <bit>

namespace gcac::plane {
namespace {

// Of one level, at a time. This bounds the memory of the recursion, and is plenty for a batch.
constexpr std::size_t most_at_once = 1024;

std::vector<int> places_in_block(int length, std::size_t axes) {
  std::vector<int> places = {0};
  for (std::size_t k = 0; k < axes; ++k) {
    const std::vector<int> first = places;
    for (int step = 1; step < length; ++step)
      for (const int place : first) places.push_back(place + (step << 2 * k));
  }
  return places;
}

std::int64_t rounded_reach(const Work& step) {
  return std::int64_t(std::bit_ceil(std::uint64_t(step.reach)));
}

}  // namespace

HashLife::HashLife(World& world, Atlas& atlas)
    : world_(world),
      tree_(world.tree),
      atlas_(atlas),
      pairs_(places_in_block(2, tree_.axes().size())),
      triples_(places_in_block(3, tree_.axes().size())),
      between_(triples_) {
  for (const int place : pairs_) std::erase(between_, 2 * place);
}

HashLife::Block HashLife::grandchildren(Node node) const {
  Block block;
  const Children parts = tree_.children(node);
  for (std::size_t child = 0; child < pairs_.size(); ++child) {
    const Children inner = tree_.children(parts[child]);
    for (std::size_t n = 0; n < pairs_.size(); ++n) block[2 * pairs_[child] + pairs_[n]] = inner[n];
  }
  return block;
}

Children HashLife::children_at(const Block& block, int place) const {
  Children parts = {};
  for (std::size_t n = 0; n < pairs_.size(); ++n) parts[n] = block[place + pairs_[n]];
  return parts;
}

int HashLife::base_for(std::int64_t reach) const {
  int level = 1;
  while (tree_.side(level) / 4 < reach) ++level;
  return level;
}

std::vector<Bits> HashLife::results_of(const Pass& pass, int level, std::span<const Square> squares) {
  std::vector<Bits> results(squares.size(), pass.of_blank);
  std::vector<Square> fresh;
  std::unordered_map<Node, std::size_t> numbers;
  std::vector<std::pair<std::size_t, std::size_t>> waiting;
  for (std::size_t n = 0; n < squares.size(); ++n) {
    const Node node = squares[n].node;
    if (node == blank) continue;
    std::size_t number = fresh.size();
    if (pass.memo != nullptr) {
      if (const auto known = pass.memo->find(node); known != pass.memo->end()) {
        results[n] = known->second;
        continue;
      }
      number = numbers.try_emplace(node, number).first->second;
    }
    if (number == fresh.size()) fresh.push_back(squares[n]);
    waiting.emplace_back(n, number);
  }
  std::vector<Bits> computed(fresh.size());
  for (std::size_t first = 0; first < fresh.size(); first += most_at_once) {
    const auto some = std::span(fresh).subspan(first, std::min(most_at_once, fresh.size() - first));
    if (level == pass.base) {
      pass.compute(some, std::span(computed).subspan(first, some.size()));
      continue;
    }
    std::vector<Square> parts;
    for (const Square& square : some) {
      Block block = grandchildren(square.node);
      // Each place is read for the last time before it is written.
      for (const int place : triples_) {
        Children middle = {};
        for (std::size_t n = 0; n < pairs_.size(); ++n)
          middle[n] = tree_.children(block[place + pairs_[n]])[pairs_.size() - 1 - n];
        block[place] = tree_.join(middle);
      }
      const Coordinates inset = world_.corner_of_centre(level - 1, square.corner);
      for (int child = 0; child < tree_.arity(); ++child)
        parts.push_back(
            {tree_.join(children_at(block, pairs_[child])), tree_.corner_of(child, level - 1, inset)});
    }
    const std::vector<Bits> of_parts = results_of(pass, level - 1, parts);
    for (std::size_t n = 0; n < some.size(); ++n)
      computed[first + n] = pass.combine(std::span(of_parts).subspan(n * pairs_.size(), pairs_.size()));
  }
  for (const auto& [node, number] : numbers) pass.memo->emplace(node, computed[number]);
  for (const auto& [n, number] : waiting) results[n] = computed[number];
  return results;
}

// The live cells then lie in the middle quarter, and whatever they can reach in the middle half.
Bits HashLife::over_world(const Pass& pass) {
  world_.shrink();
  world_.grow_to_level(std::max(world_.level + 2, pass.base + 1));
  return results_of(pass, world_.level, std::array{Square{world_.root, world_.corner}})[0];
}

void HashLife::replace_world(Pass pass) {
  pass.combine = [&](std::span<const Bits> results) {
    Children parts = {};
    std::ranges::copy(results, parts.begin());
    return tree_.join(parts);
  };
  world_.root = Node(over_world(pass));
  world_.corner = world_.corner_of_centre(world_.level--, world_.corner);
}

void HashLife::apply(const Work& work, Memo* memo, int least_base) {
  const int base = std::max(least_base, base_for(work.reach));
  replace_world({base, memo, blank, [&](std::span<const Square> squares, std::span<Bits> results) {
                   std::vector<Node> middles(squares.size());
                   atlas_.advance(work, base, squares, middles);
                   std::ranges::copy(middles, results.begin());
                 }});
}

// A node's successor is its middle after as many steps as its margin allows.
void HashLife::leap(const Work& step, int power, Memo& memo, const std::function<bool()>& may_go_on) {
  const int level = base_for(rounded_reach(step) << power);
  if (tree_.side(level) / 4 > rounded_reach(step) << power || level < 2)
    return apply(step.repeated(std::int64_t(1) << power), &memo);
  step_ = step;
  base_ = base_for(step.reach);
  may_go_on_ = &may_go_on;
  replace_world({level, &memo, blank, [&](std::span<const Square> squares, std::span<Bits> results) {
                   std::vector<Node> nodes(squares.size());
                   std::ranges::transform(squares, nodes.begin(), &Square::node);
                   succeed(level, nodes);
                   std::ranges::copy(nodes, results.begin());
                 }});
}

// Replaces each node by its successor.
void HashLife::succeed(int level, std::span<Node> nodes) {
  constexpr Node pending = Tree::unknown - 1;
  std::vector<Node> fresh;
  for (const Node node : nodes)
    if (tree_.successor(node) == Tree::unknown) {
      tree_.successor(node) = pending;
      fresh.push_back(node);
    }
  for (std::size_t first = 0; first < fresh.size(); first += most_at_once)
    compute_successors(level, std::span(fresh).subspan(first, std::min(most_at_once, fresh.size() - first)));
  for (Node& node : nodes) node = tree_.successor(node);
}

void HashLife::compute_successors(int level, std::span<const Node> nodes) {
  if (level == base_) {
    if (!(*may_go_on_)()) throw Abandoned();
    std::vector<Square> squares(nodes.size());
    std::vector<Node> middles(nodes.size());
    for (std::size_t n = 0; n < nodes.size(); ++n) squares[n].node = nodes[n];
    atlas_.advance(step_.repeated(tree_.side(level) / 4 / rounded_reach(step_)), level, squares, middles);
    for (std::size_t n = 0; n < nodes.size(); ++n) tree_.successor(nodes[n]) = middles[n];
    return;
  }
  // Overlapping squares of half the side take the first half of the time, and fewer take the second.
  std::vector<Children> parts;
  parts.reserve(nodes.size() * triples_.size());
  const auto joined = [&] {
    std::vector<Node> squares(parts.size());
    tree_.join_all(parts, squares);
    parts.clear();
    return squares;
  };
  for (const Node node : nodes) {
    const Block block = grandchildren(node);
    for (const int place : between_) parts.push_back(children_at(block, place));
  }
  std::vector<Node> early = joined();
  const std::size_t own = early.size();
  for (const Node node : nodes)
    std::copy_n(tree_.children(node).begin(), pairs_.size(), std::back_inserter(early));
  succeed(level - 1, early);
  for (std::size_t n = 0; n < nodes.size(); ++n) {
    Block block;
    for (std::size_t k = 0; k < between_.size(); ++k) block[between_[k]] = early[n * between_.size() + k];
    for (std::size_t k = 0; k < pairs_.size(); ++k) block[2 * pairs_[k]] = early[own + n * pairs_.size() + k];
    for (const int place : pairs_) parts.push_back(children_at(block, place));
  }
  std::vector<Node> late = joined();
  succeed(level - 1, late);
  for (std::size_t n = 0; n < nodes.size(); ++n)
    std::copy_n(&late[n * pairs_.size()], pairs_.size(), parts.emplace_back().begin());
  const std::vector<Node> middles = joined();
  for (std::size_t n = 0; n < nodes.size(); ++n) tree_.successor(nodes[n]) = middles[n];
}

Bits HashLife::fold(const Work& work, FieldId terms, const ScalarType& type, Combine how, Bits of_blank,
                    Memo* memo) {
  const int base = std::max(2, base_for(work.reach));
  const ScalarType total_type = how == Combine::Add ? ScalarType::of(Type::Int) : type;
  const auto compute = [&](std::span<const Square> squares, std::span<Bits> totals) {
    std::ranges::fill(totals, of_blank);
    atlas_.survey(work, terms, base, squares, [&](std::size_t n, std::span<const std::byte> row) {
      if (how == Combine::Add && type.bytes() == 1) {
        for (const std::byte term : row) totals[n] = Bits(std::uint64_t(totals[n]) + std::uint64_t(term));
        return;
      }
      for (const Bits term : type.load_all(row)) totals[n] = combined(how, total_type, totals[n], term);
    });
  };
  return over_world({base, memo, of_blank, compute, [&](std::span<const Bits> totals) {
                       Bits total = of_blank;
                       for (const Bits one : totals) total = combined(how, total_type, total, one);
                       return total;
                     }});
}

void HashLife::survey(const Work& work, FieldId terms, const Atlas::RowVisitor& visit) {
  const int base = std::max(2, base_for(work.reach));
  over_world({base, nullptr, 0,
              [&](std::span<const Square> squares, std::span<Bits> /*results*/) {
                atlas_.survey(work, terms, base, squares, visit);
              },
              [](std::span<const Bits> /*results*/) { return 0; }});
}

}  // namespace gcac::plane
