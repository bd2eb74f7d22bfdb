#pragma once

#include <span>

#include "compiler/passes/facts.hpp"

namespace gcac::passes {

// Narrows each counter that another field of its cell stops, and adds it to the context's timers. No range
// of such a counter holds by itself: the days of an illness end only because the cell is then no longer ill.
void infer_timers(Context& context, std::span<const Body> bodies);

}  // namespace gcac::passes
