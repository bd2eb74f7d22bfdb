#pragma once

// The general strategy's form for a GPU where all of a rule's fields are single bytes.

#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "compiler/passes/facts.hpp"
#include "runtime/engine/module.hpp"

namespace gcac::strategy {

struct ByteRule {
  // A field, its element, and the offsets along y and z.
  using Row = std::tuple<FieldId, std::int64_t, std::int64_t, std::int64_t>;
  struct Reach {
    std::int64_t west = 0, east = 0;
  };

  passes::Body body;
  std::vector<bool> packed;  // By value: whether four cells' are computed at once, as the bytes of a word.
  std::map<Row, Reach> windows;
  double cost = 0;  // Rough instructions a cell.
};

// Gives nothing if the rule cannot take this form, or would gain nothing by it.
std::optional<ByteRule> pack_bytes(const passes::Context& context, std::span<const Storage> storage,
                                   const passes::Body& body);

}  // namespace gcac::strategy
