// The general strategy: a pass over memory for each rule.

#include <algorithm>

#include "compiler/passes/passes.hpp"
#include "compiler/strategy/strategy.hpp"

namespace gcac::strategy {
namespace {

class General final : public Strategy {
 public:
  General(const Sources& sources, const Schedule& schedule)
      : unit_(sources.unit), aim_(sources.aim), schedule_(schedule) {}

  const char* name() const override { return general; }

  Group propose(std::span<const RuleId> rules) override {
    const passes::Body& body = schedule_.rules[rules[0].index].body;
    if (!unit_[rules[0]].scan) {
      const bool is_tiled =
          aim_.target == Target::Cuda && choose_tiling(schedule_.context, schedule_.storage, body);
      return {general, {rules[0]}, seconds_alone(schedule_.context, body, aim_, is_tiled)};
    }
    // A scan's body has the loop that its kernel avoids.
    const passes::Accesses accesses = passes::accesses_of(schedule_.context, body);
    const auto stored = double(accesses.stored_bytes);
    return {general, {rules[0]}, seconds_of({double(accesses.read_bytes) + stored, 16 * stored}, aim_)};
  }

 private:
  const ir::Unit& unit_;
  Aim aim_;
  const Schedule& schedule_;
};

// The host assigns a field that is equal in all cells, and runs no loop of a rule's. Nor has such a field
// any memory for a loop to load from.
bool suits_uniform_fields(const passes::Context& context, const passes::Body& body) {
  if (std::ranges::count(context.uniform_fields, true) == 0) return true;
  const passes::Body known = passes::drop_idle_stores(context, body);
  return std::ranges::none_of(known.code.instructions, [&](const Instruction& access) {
    if ((access.op != Op::Load && access.op != Op::Store) || !context.uniform_fields[access.target])
      return false;
    return access.op == Op::Load || !known.of(access.operands[0]).is_uniform() ||
           !known.of(access.operands[1]).is_uniform();
  });
}

}  // namespace

std::unique_ptr<Strategy> general_strategy(const Sources& sources, Schedule& schedule) {
  return std::make_unique<General>(sources, schedule);
}

void prepare_cells(const Sources& sources, Schedule& schedule, RuleId id) {
  RuleSchedule& rule = schedule.rules[id.index];
  passes::Context& context = schedule.context;
  const bool on_gpu = sources.aim.target == Target::Cuda;
  const bool keeps_loops = suits_uniform_fields(context, sources.with_loops[id.index]);
  rule.body = lower(context, (keeps_loops ? sources.with_loops : sources.flat)[id.index],
                    on_gpu ? CellsOnGpu : CellsOnCpu, sources.trace);
  if (!on_gpu || !rule.in_step) return;
  rule.on_bytes = pack_bytes(context, schedule.storage, rule.body);
  if (!rule.on_bytes)
    rule.tiling = choose_tiling(context, schedule.storage, rule.body, schedule.tuning.cells);
}

}  // namespace gcac::strategy
