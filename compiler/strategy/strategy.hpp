#pragma once

// What the scheduler asks of a strategy.

#include <map>
#include <memory>
#include <span>

#include "compiler/strategy/estimate.hpp"
#include "compiler/strategy/schedule.hpp"
#include "compiler/strategy/step_graph.hpp"

namespace gcac::strategy {

// What a schedule starts from.
struct Sources {
  const ir::Unit& unit;
  Aim aim;
  Trace trace;
  std::vector<Sequence> sequences;
  bool runs_ahead = false;                    // Whether steps need not wait for their folds and reads.
  std::vector<passes::Body> flat;             // By rule.
  std::vector<passes::Body> with_loops;       // Likewise, with only the short loops unrolled.
  std::map<RuleId, passes::Body> for_planes;  // Where hidden fields take the place of some terms.
  std::map<FieldId, passes::Body> fillers;    // Of those fields.
};

class Strategy {
 public:
  virtual ~Strategy() = default;
  virtual const char* name() const = 0;
  // The most foreaches that it fuses.
  virtual std::size_t longest_group() const { return 1; }
  // Its best kernels for foreaches that run in a row. Throws Refusal.
  virtual Group propose(std::span<const RuleId> rules) = 0;
};

// Each refers to its arguments, and may add tables to the schedule's context.
std::unique_ptr<Strategy> general_strategy(const Sources& sources, Schedule& schedule);
std::unique_ptr<Strategy> strips_strategy(const Sources& sources, Schedule& schedule, bool as_bits);
std::unique_ptr<Strategy> exchanges_strategy(Schedule& schedule);

// The one with the least estimated time.
Schedule best_schedule(const Sources& sources, const passes::Context& context, bool only_general);

// Gives a rule the form that its general kernels are written from.
void prepare_cells(const Sources& sources, Schedule& schedule, RuleId rule);

}  // namespace gcac::strategy
