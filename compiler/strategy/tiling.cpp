#include "compiler/strategy/tiling.hpp"

#include <algorithm>

#include "compiler/passes/loops.hpp"
#include "compiler/strategy/estimate.hpp"

namespace gcac::strategy {
namespace {

// What every GPU gives a block without being asked.
constexpr double shared_bytes = 48 * 1024, most_table_bytes = 32 * 1024;
// A cell's loads that a pack would share, and how often it must use each word that is staged for it.
constexpr double least_loads = 64, least_reuse = 4;
// In a tile each cell makes its own draws, which a warp would otherwise share.
constexpr double loads_for_a_draw = 128;
// Of a thread: registers, and operations in all and in unrolled trips. NVRTC takes a second for about 4,000.
constexpr double most_held = 160, most_instructions = 6000, most_looped = 2400;

constexpr int most_unrolled_trips = 16;

// What a cell of the rule asks of a thread.
struct Needs {
  double loads = 0, shared_draws = 0;
  std::map<VariableId, double> entries;  // The loads among those that are of each table.
  double registers = 0;                  // That live through a loop.
  double instructions = 0;               // Outside the innermost loops,
  double looped_instructions = 0;        // and inside.
};

double staged_bytes(const passes::Context& context, std::span<const Storage> storage, const Tiling& tiling) {
  double bytes = 0;
  for (const VariableId table : tiling.tables)
    bytes += double(context.program[table].length() * context.program[table].type.bytes() + 32);
  for (const auto& [field, box] : tiling.staged)
    bytes +=
        box.elements.count() * (tiling.tile.width() + box.along[0].count()) *
            (tiling.tile.height() + box.along[1].count() - 1) * box.along[2].count() *
            (storage[field.index].kind == Storage::Kind::Planes ? 4 : context.program[field].type.bytes()) +
        16;
  return bytes;
}

// Nothing, if the cells cannot go through the rule in step.
std::optional<Needs> survey(const passes::Context& context, const passes::Body& body, Tiling& tiling) {
  const passes::Divergence divergence(context, body);
  const std::vector<double> trips = passes::trip_counts(body);
  const std::vector<std::int32_t> ends = passes::region_ends(body.code);
  Needs needs;
  std::set<Value> held;
  std::set<VariableId> variables;
  std::int32_t loop = 0, loop_end = 0;  // The latest.
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    const Instruction& instruction = body[at];
    const Op op = instruction.op;
    if (op == Op::LinkWrite || op == Op::Call || (op == Op::Loop && divergence.diverges(at)))
      return std::nullopt;
    if (op == Op::Loop) std::tie(loop, loop_end) = std::pair(at.index, ends[at.index]);
    if (op == Op::Set && variables.insert(instruction.variable()).second)
      needs.registers += double(context.program[instruction.variable()].length());
    for (const Value operand : instruction.operands)
      if (at.index < loop_end && operand.index < loop && divergence.varies(operand) &&
          held.insert(operand).second)
        needs.registers += body[operand].type == Type::F64 ? 2 : 1;
    const bool is_entry =
        op == Op::Get && context.program[instruction.variable()].kind != Variable::Kind::Local;
    if (const auto near = passes::near_load(context, body, divergence, at)) {
      passes::Box& box = tiling.staged.try_emplace(instruction.field(), near->box).first->second;
      box = box.joined(near->box);
      needs.loads += std::min(trips[at.index], 1e4);
    } else if (is_entry && !body.of(at).is_uniform() && !divergence.varies(at) && trips[at.index] < 1e6) {
      needs.loads += trips[at.index];
      needs.entries[instruction.variable()] += trips[at.index];
    }
    if (op >= Op::DrawChance && op <= Op::DrawBelow && body.of(instruction.operands[0]).is_uniform())
      ++needs.shared_draws;
    if (divergence.varies(at) && op != Op::Get && op != Op::Set && op != Op::Bound)
      (at.index < loop_end ? needs.looped_instructions : needs.instructions) += cost_of(instruction);
  }
  return needs;
}

}  // namespace

std::optional<Tiling> choose_tiling(const passes::Context& context, std::span<const Storage> storage,
                                    const passes::Body& body, std::optional<int> most_cells) {
  const auto stores_planes = [&](const Instruction& store) {
    return store.op == Op::Store && storage[store.target].kind != Storage::Kind::Array;
  };
  if (context.program[body.grid].rank == 1 || !body.has(Op::Store) ||
      std::ranges::any_of(body.code.instructions, stores_planes))
    return std::nullopt;
  Tiling tiling;
  const std::optional<Needs> needs = survey(context, body, tiling);
  if (!needs || needs->loads < least_loads + loads_for_a_draw * needs->shared_draws || tiling.staged.empty())
    return std::nullopt;
  constexpr CellTile tiles[] = {{16, 2, 2}, {8, 2, 4}, {8, 1, 4}, {4, 1, 8}, {4, 1, 4},
                                {2, 1, 8},  {2, 1, 4}, {2, 1, 2}, {1, 1, 8}, {1, 1, 4}};
  for (const CellTile& tile : tiles) {
    if (tile.cells > most_cells.value_or(tile.cells)) continue;
    tiling.tile = tile;
    // Shared memory broadcasts a table's entry to a warp. A thread with few cells cannot hide a global load.
    tiling.tables.clear();
    double table_bytes = 0;
    for (const auto& [table, loads] : needs->entries)
      if (const double more = double(context.program[table].length() * context.program[table].type.bytes());
          loads >= least_loads && table_bytes + more <= most_table_bytes) {
        tiling.tables.insert(table);
        table_bytes += more;
      }
    if (tile.cells >= 8 && staged_bytes(context, storage, tiling) > shared_bytes) tiling.tables.clear();
    const double bytes = staged_bytes(context, storage, tiling);
    const auto instructions = [&](int unroll) {
      return tile.cells * (needs->instructions + (2 * unroll - 1) * needs->looped_instructions);
    };
    if (bytes > shared_bytes || (tile.cells > 1 && (tile.cells * needs->registers > most_held ||
                                                    instructions(1) > most_instructions)))
      continue;
    if (least_reuse * bytes / 4 > needs->loads * tile.width() * tile.height()) return std::nullopt;
    while (tiling.unroll < most_unrolled_trips &&
           instructions(2 * tiling.unroll) - instructions(0) <= most_looped)
      tiling.unroll *= 2;
    return tiling;
  }
  return std::nullopt;
}

}  // namespace gcac::strategy
