#pragma once

// The ranges of a rule's values in one case: where some values of its own cell are supposed to be known.

#include <array>
#include <map>

#include "compiler/passes/literals.hpp"

namespace gcac::passes {

using Case = std::map<Value, std::int64_t>;

class CaseFacts {
 public:
  // Takes what `results` need. They are the results of code(), whose values a case names.
  CaseFacts(const Body& body, const std::vector<Value>& results);

  const Code& code() const { return part_.code; }
  // Of the cell's own fields.
  std::vector<Value> own_loads() const;

  // Supposes nothing. It comes first, and again whenever the context has changed.
  const std::vector<Facts>& in_general(const Context& context);
  std::vector<Facts> in(const Context& context, const Case& supposed) const;

 private:
  Body part_;
  std::map<Value, std::array<Literals, 2>> arms_;  // What holds on each side of a selection of integers.
};

}  // namespace gcac::passes
