#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/notation/automaton.hpp"

namespace gcac::notation {

// A function of several cells, as a tree that asks for one cell's state at each level. Equal subtrees are
// shared, which keeps real rules small, and a cell's update is one table look-up a level.
class DecisionDiagram {
 public:
  // A node, or at the bottom a state: the numbers of nodes begin after the last state.
  using Node = std::int32_t;
  // The function has no value here.
  static constexpr Node undecided = -1;

  // `place` is for the message that a rule is too large.
  DecisionDiagram(int states, std::string place) : states_(states), place_(std::move(place)) {}

  // `children` holds a node of the next level for each state.
  Node node(const std::vector<Node>& children);
  // `upper` where it has a value, and `lower` elsewhere. They are of one level.
  Node overlay(Node upper, Node lower);

  // Writes the tables and the step. `root` must be decided everywhere; its levels ask for `cells`.
  // `changes` is the same function, but may be undecided where the state stays, which can be far smaller.
  void write(Node root, Node changes, const std::vector<Point>& cells, Automaton& automaton) const;

 private:
  struct HashOfChildren {
    std::size_t operator()(const std::vector<Node>& children) const;
  };

  // A row for each node of a level, and a column for each state. In the last, the number of states stands
  // for no value.
  using Table = std::vector<std::int32_t>;

  std::vector<Table> tables_of(Node root, std::size_t levels) const;
  const std::vector<Node>& children_of(Node node) const { return *children_[node - states_]; }

  int states_;
  std::string place_;
  std::int64_t work_ = 0;
  std::unordered_map<std::vector<Node>, Node, HashOfChildren> nodes_;
  std::vector<const std::vector<Node>*> children_;
  std::unordered_map<std::int64_t, Node> overlays_;
};

}  // namespace gcac::notation
