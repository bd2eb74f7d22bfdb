// The shape of a pass. The figures are an H100's; docs/performance.md says how they were measured.

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/passes/simplifier.hpp"
#include "compiler/strategy/strips.hpp"
#include "runtime/prelude/layout.hpp"
#include "runtime/support/format.hpp"

namespace gcac::strategy {
namespace {

constexpr int register_budget = 240;
// A warp by itself, in three dimensions.
constexpr int most_steps_of_bits = 2, most_patch_rows = 12, most_stored_rows_of_values = 4;
// One step a pass beats the general strategy even with this many, some of which spill.
constexpr int most_registers = 420;
// A longer loop falls out of the instruction cache, and is slow to compile.
constexpr double most_loop_instructions = 2200;
constexpr double most_unrolled_instructions = 1400;
// Beyond this many gates, a cell at a time is about as fast, and compiles in a fraction of the time.
constexpr double most_gates = 600, most_gates_on_cpu = 400;
// Instructions of a chain, which bound the time that it takes to compile.
constexpr double most_chain_code = 9000;
// With both forms of the step at work, a pass takes about this much longer than with Inner alone.
constexpr double even_time = 1.2;
// The cost of passing a halo row through shared memory, in a tile of 16 warps. Fewer hide less of it.
constexpr double crossing_operations = 8;
constexpr int most_ghosts = 16;  // In a row.
constexpr int block_registers = 65536;
// The last is only taken on a wish.
constexpr int depths[] = {1, 2, 3, 4, 6, 8, 12}, deepest_unwished = 8;
// The model may overrate a pass by this much, so a wish is granted that far beyond a limit.
constexpr double wished_excess = 1.2;

// For a cell or a word. Terms of x are computed a cell at a time, and without a CPU's vectors.
double cost_of_columns(const StripChain& chain, Target target) {
  double cost = 0;
  for (const Node& node : chain.inner.nodes)
    if (node.kind == Node::Kind::Column)
      for (const Instruction& one :
           passes::slice(chain.inner.bodies[node.rule].code, {node.value}).instructions)
        cost += cost_of(one);
  return cost * (chain.as_bits ? 32 : 1) * (target == Target::Cpu ? prelude::most_cpu_lanes : 1);
}

class Model {
 public:
  Model(const passes::Context& context, const StripChain& chain, const Aim& aim)
      : chain_(chain),
        aim_(aim),
        rank_(context.program[chain.grid].rank),
        side_(std::max(chain.inner.side, chain.border.side)),
        margin_(std::max(chain.inner.margin, chain.border.margin)),
        kept_(std::max(chain.inner.kept_words, chain.border.kept_words)) {
    for (const auto& [layer, tap] : chain.inner.outputs) {
      const int bytes = chain.as_bits ? 4 : context.program[layer.field].type.bytes(),
                words = (bytes + 3) / 4;
      const bool is_read = chain.reads(layer.field);
      read_ += is_read ? bytes : 0;
      written_ += chain.written.contains(layer.field) && (is_read || chain.most_steps == 1) ? bytes : 0;
      state_words_ += words;
      loaded_words_ += is_read ? words : 0;
    }
    if (context.program[chain.grid].boundaries[0] == Boundary::Wrap) ragged_registers_ = 2 * loaded_words_;
    if (rank_ == 1) column_operations_ = cost_of_columns(chain, aim.target);
  }

  int margin() const { return margin_; }
  int halo(int depth) const { return chain_.as_bits ? (depth * side_ + 127) / 128 : (depth * side_ + 3) / 4; }
  double instructions(int depth, Tile tile) const {
    return 4 * chain_.inner.operations * rows_computed(depth, tile);
  }

  // Unrolled by the number of rows that a stage keeps, the loop rotates those by renaming, with no moves.
  int unroll(int depth, Tile tile) const {
    if (chain_.inner.count(Node::Kind::Chance) > 0) return 1;
    // A tile's block has its multiprocessor's instruction cache to itself, but few registers to spare.
    if (rank_ != 2) return tile.warps > 1 && 2 * instructions(depth, tile) <= most_loop_instructions ? 2 : 1;
    int turns = std::min(3, depth + 1);
    while (turns > 1 && turns * instructions(depth, tile) > most_unrolled_instructions) --turns;
    return turns;
  }

  // Of the kernels that a policy needs. Each finds its strips, and each form of the step moves its layers.
  double code(const StripPolicy& policy) const {
    const auto form = [&](const Stencil& stencil, int depth, Tile tile, int unroll) {
      const double step = 4 * stencil.operations + 6 * stencil.count(Node::Kind::Row);
      const double turn = step * rows_computed(depth, tile) + 12 * state_words_ * tile.rows;
      return unroll == 0 ? 0 : 300 + 80 * stencil.count(Node::Kind::Column) + unroll * turn;
    };
    const int single_steps = (policy.depth > 1 ? 1 : 0) + (policy.resident ? 3 : 0);
    return form(chain_.inner, policy.depth, policy.tile, policy.unroll) +
           (chain_.side ? form(*chain_.side, policy.depth, policy.tile, policy.side_unroll) : 0) +
           form(chain_.border, policy.depth, policy.tile, policy.border_unroll) +
           single_steps * form(chain_.border, 1, policy.single_tile, 1);
  }

  int registers(int depth, Tile tile) const {
    // ptxas finds a schedule with fewer live registers, unless many values each feed many sums.
    const double live = !chain_.as_bits && chain_.inner.live_words > 12
                            ? chain_.inner.live_words
                            : std::min(10.0, chain_.inner.operations / 8);
    const double temporaries = live + chain_.border.count(Node::Kind::Column);
    // The first few uniforms fit in the warp's uniform registers.
    const int uniforms =
        chain_.as_bits ? std::max(0, chain_.inner.count(Node::Kind::Uniform) - 24) * (depth - 1) : 0;
    const int kept_rows = rows_computed(depth, tile) + (tile.warps == 1 ? depth * margin_ : 0);
    const int totals = 2 * depth * int(chain_.inner.terms.size());
    // For the rows' addresses, and for the cells that come from other lanes.
    const int per_row =
        (tile.warps > 1 ? 3 : 0) + (margin_ > 0 && !chain_.as_bits ? std::min(chain_.inner.shifts, 8) : 0);
    // An unrolled loop loads the rows of all its turns early.
    const int early = chain_.as_bits ? 4 * loaded_words_ * (unroll(depth, tile) - 1) : 0;
    return int(24 + uniforms + totals + early + per_row * tile.rows +
               4 * (kept_ * kept_rows + (state_words_ + loaded_words_) * tile.rows + temporaries));
  }

  // The greatest share that a pass takes of any limit. The smallest has only one.
  double load(const StripPolicy& policy) const {
    const auto [depth, tile] = std::pair(policy.depth, policy.tile);
    if (halo(depth) > 4) return HUGE_VAL;
    if (depth == 1 && tile.rows == 1 + 2 * margin_)
      return registers(depth, tile) > most_registers ? HUGE_VAL : 1;
    if (code(policy) > most_chain_code) return HUGE_VAL;
    const double needed = registers(depth, tile);
    // The budget leaves room for what a ragged row takes, but a block's registers may not.
    return std::max({needed / register_budget,
                     (needed + ragged_registers_) * 32 * tile.warps / block_registers,
                     instructions(depth, tile) / most_loop_instructions});
  }

  // For a step of a cell. The cache serves most of what neighbouring lanes read twice.
  double time(int depth, Tile tile, double slowness = 1) const {
    const double lanes = aim_.target == Target::Cuda ? 32 : prelude::most_cpu_lanes;
    const int rows = tile.rows * tile.warps;
    const double useful = (rows - 2 * depth * margin_) * (lanes - 2 * halo(depth)) / lanes;
    const double crossings = tile.warps > 1 ? crossing_operations * double(chain_.inner.crossings.size()) *
                                                  std::pow(16.0 / tile.warps, 1.25)
                                            : 0;
    Work work = {.bytes = (read_ * (1 + 0.25 * (rows / useful - 1)) + written_) / depth};
    (chain_.as_bits ? work.gates : work.operations) =
        (slowness * chain_.inner.operations * rows_computed(depth, tile) / depth + crossings) * tile.warps /
        useful;
    work.operations += column_operations_;
    return seconds_of(work, aim_) / (chain_.as_bits ? 32 : 1);
  }
  // The arithmetic of most strips that meet a border, over that of Inner. Where a row wraps, a shift of bits
  // takes five operations, not one.
  double border_slowness(bool wraps) const {
    const auto work = [](const Stencil& stencil) {
      return 1 + stencil.operations + stencil.count(Node::Kind::Row);
    };
    const Stencil& usual = chain_.side ? *chain_.side : chain_.border;
    return (work(usual) + (wraps && chain_.as_bits ? 1.1 * usual.shifts : 0)) / work(chain_.inner);
  }

 private:
  // A warp by itself leaves out the rows that no result needs.
  int rows_computed(int depth, Tile tile) const {
    return depth * tile.rows - (tile.warps == 1 ? margin_ * depth * (depth + 1) : 0);
  }

  const StripChain& chain_;
  Aim aim_;
  int rank_, side_, margin_, kept_;
  int read_ = 0, written_ = 0, state_words_ = 0, loaded_words_ = 0;
  int ragged_registers_ = 0;      // For addresses, where a row that wraps is loaded a cell at a time.
  double column_operations_ = 0;  // Only in one dimension, since the rows of a strip share them.
};

// A CPU keeps the stages in its first cache, so only the work that strips repeat limits the depth.
StripPolicy policy_for_cpu(const StripChain& chain, const Model& model, const Tuning& tuning) {
  if (model.halo(1) > 1) throw Refusal{0, "its links reach too far along x"};
  if (model.margin() > 3 || chain.border.kept_words > 400)
    throw Refusal{0, "its links reach too far across the rows"};
  const Tile tile = {model.margin() == 0 ? 1 : 4 * model.margin()};
  StripPolicy policy = {1, tile, tile};
  // In a long step, boundary handling costs little, so the Border form serves every strip.
  if (chain.border.operations > 30 && chain.border.operations < 1.25 * chain.inner.operations)
    policy.unroll = 0;
  // A long step is compute-bound, so to fuse more of them would only take longer to compile.
  const auto gains = [&](int depth) {
    return depth <= deepest_unwished && chain.inner.operations <= 80 &&
           depth * chain.inner.operations <= 320 && depth * chain.inner.lag <= 8;
  };
  for (const int depth : depths)
    if (model.margin() == 0 && !chain.reflects_loads && depth <= chain.most_steps && model.halo(depth) <= 1 &&
        (tuning.steps.value_or(0) > 0 ? depth <= *tuning.steps : gains(depth)))
      policy.depth = depth;
  policy.seconds = model.time(policy.depth, tile);
  return policy;
}

// The forms that gain speed with more code.
void add_forms(const passes::Context& context, const StripChain& chain, const Model& model,
               const Tuning& tuning, StripPolicy& best) {
  const Grid& grid = context.program[chain.grid];
  best.unroll = tuning.unroll && grid.rank > 1 ? *tuning.unroll : model.unroll(best.depth, best.tile);
  const bool wraps = grid.boundaries[0] == Boundary::Wrap;
  const double slowness = model.border_slowness(wraps);
  // A warp of bits spans 4,096 cells, so on all but the widest grids most of them meet a border.
  if (chain.as_bits && !wraps) best.seconds = model.time(best.depth, best.tile, slowness);
  // The model underrates a single step's reflection of more than one cell, which takes a loop.
  const bool is_modelled = !chain.reflects_loads || chain.border.side <= 1 || best.depth > 1;
  const bool is_plain_bits = chain.as_bits && is_modelled;
  // A tile is too thick for a slab along y, but it skips the ghost cells that it does not have.
  const bool has_tiles_at_sides = grid.rank == 3 && !(wraps && grid.boundaries[1] == Boundary::Wrap);
  const bool is_torus = grid.axes_with(Boundary::Wrap) == grid.rank;
  best.border_everywhere = chain.as_bits ? is_plain_bits && model.time(best.depth, best.tile, slowness) <
                                                                even_time * model.time(best.depth, best.tile)
                                         : has_tiles_at_sides || is_torus;
  if (tuning.forms) best.border_everywhere = *tuning.forms == 1;
  // Otherwise it takes only thin slabs, or for bits a good part of a narrow grid.
  if (best.border_everywhere || (is_plain_bits && !chain.side && slowness < 1.6))
    best.border_unroll = best.unroll;
  if (best.border_everywhere && (!wraps || has_tiles_at_sides)) {
    if (chain.side) best.side_unroll = std::exchange(best.border_unroll, 1);
    best.unroll = 0;
  } else if (chain.side) {
    std::tie(best.border_everywhere, best.border_unroll) = std::pair(false, 1);
  }
  const bool gains_by_alignment =
      chain.reflects_loads ? chain.clamps[0] : is_torus || turns_back(grid.boundaries[0]);
  if (best.border_everywhere && gains_by_alignment) {
    best.ragged_unroll = std::max(best.side_unroll, best.border_unroll);
    if (!is_torus &&
        best.ragged_unroll * model.instructions(best.depth, best.tile) > most_unrolled_instructions)
      best.ragged_unroll = 1;
  }
  const int span = std::max(chain.inner.before + chain.inner.lag, chain.border.before + chain.border.lag);
  const bool has_timed_columns = std::ranges::any_of(chain.border.nodes, [&](const Node& node) {
    return node.kind == Node::Kind::Column &&
           (chain.border.bodies[node.rule].of(node.value).depends & passes::OnTime) != 0;
  });
  best.resident = model.margin() == 0 && span <= 4 && !has_timed_columns && model.registers(1, {}) <= 128 &&
                  model.instructions(1, {}) * span <= 2 * most_loop_instructions;
  best.resident_inner = !is_plain_bits || slowness > 1.05;
}

// The smallest first.
std::vector<Tile> tiles_for(const StripChain& chain, const Model& model, int depth) {
  if (model.margin() == 0) return {{}};
  std::vector<Tile> tiles;
  const int fewest_rows = 1 + 2 * depth * model.margin();
  const int most_rows = chain.minimal_code ? fewest_rows + 1
                        : chain.as_bits    ? most_patch_rows
                                           : fewest_rows - 1 + most_stored_rows_of_values;
  // A step of bits is too short to pay for barriers. The batch kernel runs the single step, and its shared
  // memory is for fields.
  if (chain.as_bits ? depth <= most_steps_of_bits : depth == 1)
    for (int rows = fewest_rows; rows <= std::min(most_rows, most_patch_rows); ++rows)
      tiles.push_back({rows});
  else if (!chain.as_bits)
    for (const int warps : {8, 12, 16})
      for (int rows = 1; rows <= 4; ++rows)
        if (rows * warps >= 2 * fewest_rows) tiles.push_back({rows, warps});
  return tiles;
}

// How far a pass is from the wishes, the weightiest first.
std::array<int, 3> distance(const Tuning& tuning, int depth, Tile tile) {
  return {tuning.steps.value_or(0) > 0 ? *tuning.steps - depth : 0,
          std::abs(tuning.rows.value_or(tile.rows) - tile.rows),
          std::abs(tuning.warps.value_or(tile.warps) - tile.warps)};
}

}  // namespace

StripPolicy choose_policy(const passes::Context& context, const StripChain& chain, const Aim& aim) {
  const auto& [target, tuning] = aim;
  const Model model(context, chain, aim);
  const int gates = std::max(chain.inner.count(Node::Kind::Gate), chain.border.count(Node::Kind::Gate));
  if (gates > (target == Target::Cpu ? most_gates_on_cpu : most_gates))
    throw Refusal{0, formatted("it takes {} gates, which is too many", gates)};
  if (std::ranges::any_of(chain.border.nodes, [](const Node& node) { return node.ghosts[0] > most_ghosts; }))
    throw Refusal{0, "its links reach too far past a clamp or mirror boundary"};
  if (target == Target::Cpu) return policy_for_cpu(chain, model, tuning);
  const int deepest = tuning.steps.value_or(0) > 0 ? *tuning.steps : deepest_unwished;
  StripPolicy best{.depth = 0};
  std::tuple<std::array<int, 3>, bool, double> least;
  std::pair<double, Tile> single = {HUGE_VAL, {}};
  for (const int depth : depths) {
    const bool can_reflect = chain.is_symmetric && depth * chain.border.side <= prelude::most_mirrored_cells;
    if (depth > 1 && ((chain.reflects_loads && !can_reflect) || chain.minimal_code || best.depth == 0 ||
                      depth > std::min(chain.most_steps, deepest)))
      continue;
    for (const Tile tile : tiles_for(chain, model, depth)) {
      const StripPolicy policy = {depth, tile, depth == 1 || chain.as_bits ? tile : single.second};
      const double load = model.load(policy);
      if (load > wished_excess) continue;
      // One more fused step must pay for a longer pipeline fill in each strip, and for another copy of each
      // draw's loop.
      const double deep =
          model.time(depth, tile) * (1 + (chain.inner.count(Node::Kind::Chance) > 0 ? 0.1 : 0.01) * depth);
      if (depth == 1 && load <= 1 && deep < single.first) single = {deep, tile};
      // Steps that are left over go one at a time.
      const double time = std::lerp(deep, model.time(1, depth == 1 ? tile : single.second),
                                    double(chain.most_steps % depth) / chain.most_steps);
      const std::tuple rank(distance(tuning, depth, tile), load > 1, time);
      if (best.depth == 0 ? load <= 1 : rank < least) std::tie(least, best) = std::pair(rank, policy);
    }
  }
  if (best.depth == 0)
    throw Refusal{0, model.halo(1) > 4
                         ? "its links reach too far along x"
                         : "the values that a strip must keep from row to row do not fit in registers"};
  best.seconds = std::get<double>(least);
  if (model.code({1, best.single_tile, best.single_tile, 0}) > most_chain_code)
    throw Refusal{0, "its kernel would take too long to compile"};
  // A second form of a very long step would double the compile time.
  if (chain.minimal_code || model.code(best) > most_chain_code)
    best.unroll = 0;
  else
    add_forms(context, chain, model, tuning, best);
  best.code = model.code(best);
  best.resident_code = best.resident ? 3 * model.code({1, best.single_tile, best.single_tile, 0}) : 0;
  return best;
}

}  // namespace gcac::strategy
