#pragma once

// Gosper's HashLife, for any rule: the future of a square's middle follows from the square, so it is worked
// out once for all equal squares, at any place and time. It goes breadth first, so that the squares which
// are new reach the kernels in batches.

#include <unordered_map>

#include "runtime/plane/atlas.hpp"
#include "runtime/plane/world.hpp"

namespace gcac::plane {

// The results of one piece of work, by square.
using Memo = std::unordered_map<Node, Bits>;

class HashLife {
 public:
  // Thrown by a leap that `may_go_on` ends. The world is as it was, but its tree's successors must be
  // dropped.
  struct Abandoned {};

  HashLife(World& world, Atlas& atlas);

  const Atlas& atlas() const { return atlas_; }

  // In one pass over squares of at least that level. Work that depends on the place has no memo.
  void apply(const Work& work, Memo* memo, int least_base = 2);
  // Takes 2^power steps. The tree's successors are those of this step.
  void leap(const Work& step, int power, Memo& memo, const std::function<bool()>& may_go_on);
  // Combines a field's values, after the work, over a square that has all the live cells and blank ones too.
  Bits fold(const Work& work, FieldId terms, const ScalarType& type, Combine how, Bits of_blank, Memo* memo);
  // Visits its rows instead, but for those in blank space.
  void survey(const Work& work, FieldId terms, const Atlas::RowVisitor& visit);

 private:
  // A result for the middle half of each square, in one pass of time.
  struct Pass {
    int base = 2;  // The level at which `compute` takes over.
    Memo* memo = nullptr;
    Bits of_blank = blank;
    std::function<void(std::span<const Square>, std::span<Bits>)> compute;
    std::function<Bits(std::span<const Bits>)> combine;  // Those of the middle's children.
  };
  // Nodes side by side, up to 4 along each endless axis. The k-th axis has a stride of 4^k.
  using Block = std::array<Node, 64>;

  int base_for(std::int64_t reach) const;
  Bits over_world(const Pass& pass);
  std::vector<Bits> results_of(const Pass& pass, int level, std::span<const Square> squares);
  void replace_world(Pass pass);
  void succeed(int level, std::span<Node> nodes);
  void compute_successors(int level, std::span<const Node> nodes);

  Block grandchildren(Node node) const;
  Children children_at(const Block& block, int place) const;

  World& world_;
  Tree& tree_;
  Atlas& atlas_;
  std::vector<int> pairs_, triples_;  // The places of a block of 2, and of 3, along each axis.
  std::vector<int> between_;          // Those of 3 at which no child of the node begins.
  Work step_;
  int base_ = 1;
  const std::function<bool()>* may_go_on_ = nullptr;
};

}  // namespace gcac::plane
