#pragma once

// The two strategies that stream strips of a grid through registers: bit planes, and values.

#include <map>
#include <set>
#include <span>
#include <vector>

#include "compiler/strategy/bit_blaster.hpp"
#include "runtime/engine/module.hpp"

namespace gcac::strategy {

// A foreach in the form that a stencil is built from.
struct StripForm {
  passes::Body body;
  BitRule gates;  // Bit planes only.
};

struct StripRule {
  RuleId id;
  passes::Body near;  // With all its links at fixed offsets.
  StripForm inner;    // Right wherever no link is turned back.
};

// Throws Refusal.
StripRule prepare_strips(const passes::Context& context, RuleId id, const passes::Body& body, bool as_bits);

// A fold whose term needs only the cell's own planes, which `on_planes` says by field. Throws Refusal.
std::pair<passes::Body, BitRule> prepare_bit_fold(const passes::Context& context, const passes::Body& body,
                                                  const std::set<FieldId>& on_planes);

struct Tuning {
  int depth = 1;   // Steps in a pass.
  int rows = 1;    // Of a patch.
  int unroll = 1;  // Positions in a turn of the loop.
  int border_unroll = 1;
  // Border is nearly as fast as Inner. Two loops at once crowd the instruction cache, so it then serves all
  // the strips of a grid whose rows need it.
  bool is_even = false;
  bool resident = false;
  double gain = 1;  // Expected, over one pass for each foreach.
  double code = 0;  // Rough instructions of all its kernels, on a GPU.
};

struct StripChain {
  bool as_bits = false;
  GridId grid;
  std::vector<RuleId> rules;
  std::set<FieldId> written;
  Stencil inner, border;
  Tuning tuning;
  // `clamp` and `mirror` act on the loads, and not by selections in `border`. That allows only one step a
  // pass.
  bool reflects_loads = false;
  bool is_lean = false;  // It has one short kernel, to save time in compiling.
};

// Throws Refusal.
StripChain make_strip_chain(const passes::Context& context, std::span<const StripRule> rules, bool as_bits,
                            Target target);

// A pure function of the stencil and the target. Throws Refusal where no shape fits the registers.
Tuning tune(const passes::Context& context, const StripChain& chain, Target target);

}  // namespace gcac::strategy
