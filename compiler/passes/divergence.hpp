#pragma once

// What differs among adjacent cells of a row that go through a rule in step, and where they read.

#include <array>
#include <optional>
#include <set>
#include <vector>

#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {

class Divergence {
 public:
  Divergence(const Context& context, const Body& body);

  // Otherwise the cells share one value. A loop's value is its counter.
  bool varies(Value value) const { return varies_[value.index]; }
  bool varies(VariableId variable) const { return variables_.contains(variable); }
  // Whether the cells may diverge at an If, a Loop or an Exit; or whether a Set must be masked.
  bool diverges(Value effect) const { return diverges_[effect.index]; }

 private:
  bool sweep(const Context& context, const Body& body);

  std::vector<bool> varies_, diverges_;
  std::set<VariableId> variables_;
};

// The elements of a field, and the offsets along each axis, that some loads may read.
struct Box {
  Range elements;
  std::array<Range, 3> along;

  Box joined(const Box& other) const;
};

// A load at offsets that are near, and that the cells share.
struct NearLoad {
  Box box;
  Sum element;
  std::array<Sum, 3> offsets;
};

std::optional<NearLoad> near_load(const Context& context, const Body& body, const Divergence& divergence,
                                  Value load);

}  // namespace gcac::passes
