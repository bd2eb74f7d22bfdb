#pragma once

// The way from a flattened rule to the form that a strategy's writer takes: one list of passes.

#include <functional>
#include <string_view>

#include "compiler/passes/facts.hpp"
#include "runtime/engine/module.hpp"

namespace gcac::strategy {

// A set of these says which forms a pass serves.
enum Form : std::uint8_t {
  Plain = 1,  // For exchanges, and for what runs seldom.
  CellsOnGpu = 2,
  CellsOnCpu = 4,
  Values = 8,  // Streamed.
  Planes = 16,
  Reflected = 32,  // With Values or Planes, where `clamp` or `mirror` turns links back along the last axis.
};

// Is shown a rule after each pass that changed it.
using Trace = std::function<void(std::string_view pass, const passes::Context&, const passes::Body&)>;

// Passes may add tables to the context. Throws Refusal where the rule cannot take the form.
passes::Body lower(passes::Context& context, passes::Body flat, int form, const Trace& trace);

}  // namespace gcac::strategy
