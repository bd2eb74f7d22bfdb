#pragma once

// Bit planes have no cheap way to a term that mixes x and y in wide arithmetic, such as a disc, nor to any
// term of x in one dimension. If it never changes, it is computed once, into a field that no grid lists, so
// that no file or checkpoint sees it.

#include <map>
#include <optional>

#include "compiler/passes/facts.hpp"

namespace gcac::passes {

class HiddenFields {
 public:
  explicit HiddenFields(Context& context) : context_(context) {}

  // The body with loads for its terms, if it has any. Their fields are added to the context.
  std::optional<Body> take_terms_of(const Body& body);

  std::map<FieldId, Body> fillers;

 private:
  FieldId field_for(const Body& body, Value term);

  Context& context_;
};

}  // namespace gcac::passes
