// The general strategy: a pass over memory for each rule.

#include "compiler/strategy/strategy.hpp"

namespace gcac::strategy {
namespace {

class General final : public Strategy {
 public:
  General(const Sources& sources, const Schedule& schedule)
      : unit_(sources.unit), target_(sources.target), schedule_(schedule) {}

  const char* name() const override { return general; }

  Group propose(std::span<const RuleId> rules) override {
    const passes::Body& body = schedule_.rules[rules[0].index].body;
    const passes::Accesses accesses = passes::accesses_of(schedule_.context, body);
    // A scan's body has the loop that its kernel avoids.
    const double operations = unit_[rules[0]].scan ? 16 * double(accesses.stored_bytes) : 1 + cost_of(body);
    return {general,
            {rules[0]},
            seconds_of({double(accesses.read_bytes + accesses.stored_bytes), operations}, target_)};
  }

 private:
  const ir::Unit& unit_;
  Target target_;
  const Schedule& schedule_;
};

}  // namespace

std::unique_ptr<Strategy> general_strategy(const Sources& sources, Schedule& schedule) {
  return std::make_unique<General>(sources, schedule);
}

void prepare_cells(const Sources& sources, Schedule& schedule, RuleId id) {
  RuleSchedule& rule = schedule.rules[id.index];
  if (!rule.in_step) return;
  const bool on_gpu = sources.target == Target::Cuda;
  rule.body =
      lower(schedule.context, sources.flat[id.index], on_gpu ? CellsOnGpu : CellsOnCpu, sources.trace);
  if (on_gpu) rule.on_bytes = pack_bytes(schedule.context, rule.body);
}

}  // namespace gcac::strategy
