#pragma once

#include <optional>

#include "compiler/logic/search.hpp"

namespace gcac::logic {

// A gate whose fanins are columns. Column 0 is false, and fills the places that the table ignores.
struct Gate {
  std::array<NodeId, 3> fanins = {};
  Table table = 0;
};

// One gate, or two: then `outer` takes `inner` as its a.
struct Replacement {
  Gate outer;
  std::optional<Gate> inner;
};

// Expresses a function, given by the patterns where it must be on and off, in terms of other columns.
//
// Some divisors determine the function exactly if each pair of an on and an off pattern differs in one of
// them. That is a hitting-set problem with too many pairs to list, so pairs are gathered as counterexamples
// to guesses, each picked to differ in as few divisors as possible.
class Resubstitution {
 public:
  static constexpr std::size_t max_divisors = 64;
  using Set = std::uint64_t;  // Of places in the list of divisors.

  Resubstitution(const Columns& columns, Random& random, Work& work)
      : columns_(columns), random_(random), work_(work) {}

  void start(const Word* on, const Word* off, std::span<const NodeId> divisors);

  // A random solution of at most `gates` gates, 1 or 2, over all of `given` and some of `allowed`.
  // The search for one gate is exhaustive, and that for two is not.
  std::optional<Replacement> find(int gates, Set given, Set allowed);

 private:
  // The function in terms of up to five divisors: entry r is for the patterns where divisor i is bit i of r.
  struct Projection {
    std::array<NodeId, 5> divisors = {};
    int size = 0;
    std::uint32_t on = 0;
    std::uint32_t off = 0;
  };

  std::optional<Replacement> extend(Set chosen, Set allowed, int room);
  std::optional<Projection> project(Set chosen);
  void add_pair(const Projection& projection, int entry, int on_word, int off_word);
  std::optional<Replacement> decompose(const Projection& projection);
  std::optional<Replacement> decompose(const Projection& projection, std::array<int, 3> inner, int b, int c);
  Table fill(Table on, Table off);

  const Columns& columns_;
  Random& random_;
  Work& work_;
  const Word* on_ = nullptr;
  const Word* off_ = nullptr;
  std::span<const NodeId> divisors_;
  std::vector<Set> pairs_;  // For each known pair, the divisors in which it differs.
  int guesses_left_ = 0;
};

}  // namespace gcac::logic
