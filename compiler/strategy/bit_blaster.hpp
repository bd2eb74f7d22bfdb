#pragma once

// Lowers a rule to gates, one for each bit of each value.

#include <map>
#include <vector>

#include "compiler/logic/optimize.hpp"
#include "compiler/strategy/stencil.hpp"

namespace gcac::strategy {

// What an input of the network stands for.
struct Leaf {
  enum class Kind : std::uint8_t {
    Plane,    // The cell's own bit of `layer`.
    Shifted,  // Output `outputs[0]`, at `offset`.
    Term,     // Bit `index` of `value`, which does not depend on cells.
    Digit,    // Digit `index` of the stream `value`.
    Chance,   // A draw from the stream `value`, from digit `index`, against the threshold of the output that
              // is set.
  };

  Kind kind = Kind::Plane;
  Layer layer;
  Coordinates offset = {};
  Value value;
  int index = 0;
  std::vector<int> outputs;
  std::vector<Value> thresholds;
  bool is_of_one_colour = false;  // In each row, only the cells at even x draw, or only those at odd x.
};

struct BitRule {
  logic::Circuit circuit;
  std::vector<Leaf> leaves;     // By input number. A leaf's outputs depend only on the leaves before it.
  std::map<Layer, int> stores;  // To outputs.
  std::vector<int> result;      // The outputs that are a fold's term, lowest bit first.
};

// The planes that one element of a field takes.
inline int planes_of(const passes::Context& context, FieldId field) {
  return std::max(1, context.fields[field.index].bits());
}

// The body must have been through the passes that bit planes need. Throws Refusal.
BitRule blast(const passes::Context& context, const passes::Body& body);

}  // namespace gcac::strategy
