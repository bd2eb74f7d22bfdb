#pragma once

#include "compiler/logic/window.hpp"

namespace gcac::logic {

// Finds the values that a window's sources can take together.
class PatternFinder {
 public:
  // `care` is a signal of `network`, which must outlive this.
  PatternFinder(const Network& network, Signal care);

  // A column for the constant and for each source, as rewire() takes them. No pattern that occurs with `care`
  // true is missing. `network` has the inputs of the one given above, and may differ otherwise.
  Columns patterns_of(const Network& network, const Window& window, int variable_limit, Work& work) const;

 private:
  // `care` is a conjunction, and a window needs only the terms near it.
  struct Term {
    Signal signal;
    std::vector<NodeId> inputs;
  };

  void add_term(Signal signal);
  std::vector<Word> care_column(const Network& network, std::vector<NodeId>& variables, int limit) const;
  std::vector<std::uint32_t> leaf_codes(const Network& network, const Window& window, int variable_limit,
                                        Work& work) const;
  std::vector<const Term*> terms_near(const Network& network, std::vector<NodeId>& variables,
                                      int limit) const;

  const Network& care_network_;
  std::vector<Term> terms_;
};

}  // namespace gcac::logic
