#pragma once

// The two strategies that stream strips of a grid through registers: bit planes, and values.

#include <map>
#include <set>
#include <span>
#include <vector>

#include "compiler/strategy/bit_blaster.hpp"
#include "compiler/strategy/estimate.hpp"
#include "compiler/strategy/lowering.hpp"

namespace gcac::strategy {

// A foreach in the form that a stencil is built from.
struct StripForm {
  passes::Body body;
  BitRule gates;  // Bit planes only.
};

// A fold whose term needs only the cell's own planes, which `on_planes` says by field. Throws Refusal.
StripForm prepare_bit_fold(passes::Context& context, const passes::Body& flat,
                           const std::set<FieldId>& on_planes);

// Up to so many cells, a shift along x goes a cell at a time.
constexpr int longest_shared_shift = 8;

struct StripPolicy {
  int depth = 1;                           // Steps in a pass.
  Tile tile, single_tile;                  // For that pass, and for a step that is left over.
  int unroll = 1;                          // Positions in a turn of the loop.
  int side_unroll = 0, border_unroll = 1;  // With 0, that form of the step is left out.
  // If any strip needs more than the Inner form, none takes that. That pays where the next is nearly as fast,
  // since two loops at once thrash the instruction cache.
  bool border_everywhere = false;
  // If not 0, a width that is no whole number of lanes has a kernel of its own, which compiles beside the
  // other. On a torus only that one needs Border, and elsewhere a row can end in any of a lane's cells.
  int ragged_unroll = 0;
  bool resident = false;
  bool resident_inner = true;  // Whether that kernel has both forms of the step.
  double seconds = 0;          // Expected, for a step of a cell.
  double code = 0;             // Rough instructions of all its kernels, on a GPU.
  double resident_code = 0;    // The part of that which only small grids use.
};

struct StripChain {
  bool as_bits = false;
  GridId grid;
  std::vector<RuleId> rules;
  std::set<FieldId> written;
  // That each step makes in passing. Folds have their bodies after the rules'.
  std::vector<Observation> observations;
  int most_steps = 1;  // That can be expected in a row.
  Stencil inner, border;
  // On a GPU, if it is cheaper than `border`: for all but the ends of the last axis, and with a tile that
  // clamps.
  std::optional<Stencil> side;
  // Whether shifts along x, and a tile along y, do without ghost cells; see StripKind in the prelude.
  std::array<bool, 2> clamps = {};
  StripPolicy policy;
  // `clamp` and `mirror` act on the loads, and not by ghost cells and selections in `border`.
  bool reflects_loads = false;
  // The cells beyond those boundaries stay the mirror image of those within, step after step. Only then can a
  // pass that reflects its loads take several steps.
  bool is_symmetric = false;
  bool minimal_code = false;  // It has one short kernel, to save time in compiling.

  // Whether a step needs the values from before it. If not, it is scratch.
  bool reads(FieldId field) const { return inner.reads(field) || border.reads(field); }
};

// Throws Refusal where no shape fits the registers.
StripPolicy choose_policy(const passes::Context& context, const StripChain& chain, const Aim& aim);

}  // namespace gcac::strategy
