#include "tests/differ/endless_check.hpp"

#include <map>

#include "compiler/codegen/compile.hpp"
#include "compiler/endless/links.hpp"
#include "compiler/endless/lower.hpp"
#include "compiler/interp/interpreter.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/plane/plane_engine.hpp"
#include "tests/differ/dice.hpp"
#include "tests/differ/machines.hpp"
#include "tests/differ/trial.hpp"

namespace gcac::differential {
namespace {

constexpr int plane_trials = 8;
// Cell updates of a trial, on the bounded grid.
constexpr double interpreted_updates = 4e4, compiled_updates = 4e7;

ir::Unit with_edges(ir::Unit unit) {
  for (Grid& grid : unit.program.grids) grid.endless = {};
  return unit;
}

bool draws(const ir::Unit& unit) {
  return std::ranges::any_of(unit.rules, [](const ir::Rule& rule) {
    return std::ranges::any_of(rule.body.instructions, [](const Instruction& one) {
      return one.op >= Op::DrawChance && one.op <= Op::DrawWords;
    });
  });
}

// The window is the whole bounded grid, so both have the same coordinates.
std::optional<Trial> draw_patch_trial(const ir::Unit& unit, std::int64_t seed, double most_updates) {
  Dice dice(seed, "patch");
  const Grid& grid = unit.program.grids[0];
  // A loop of the step whose length is not known has up to three trips.
  const std::int64_t reach = endless::reach_of_step(unit) * (unit.program.step.has(Op::Loop) ? 3 : 1);
  Trial trial = {.seed = seed, .every = dice.among({0, 0, 0, 1, 5, 16}), .loads = true};
  for (trial.steps = dice.among({3, 9, 17, 40, 75, 150, 300}); trial.steps > 0;
       trial.steps = trial.steps * 2 / 3) {
    Coordinates extents = {1, 1, 1};
    plane::Box patch = {{}, extents};
    for (int axis = 0; axis < grid.rank; ++axis) {
      const std::int64_t length = dice.between(1, grid.rank == 3 ? 6 : 24),
                         margin = grid.endless[axis] ? (trial.steps + 1) * reach + dice.below(8) : 0;
      extents[axis] = length + 2 * margin;
      patch.low[axis] = margin;
      patch.high[axis] = margin + length;
    }
    if (double(plane::Box{{}, extents}.cells()) * double(trial.steps) > most_updates) continue;
    trial.patch = patch;
    trial.pause = dice.one_in(2) ? dice.below(trial.steps) : 0;
    trial.parameters = draw_parameters(unit.program, extents, seed);
    if (!failure_of([&] { configure(unit.program, trial.parameters, 0); })) return trial;
  }
  return std::nullopt;
}

// Engines of one unit, for a target or else the interpreter.
class Engines {
 public:
  Engines(const ir::Unit& unit, std::optional<Target> target, const Settings& settings)
      : unit_(endless::lowered(unit)), settings_(settings) {
    if (target) module_ = codegen::compile(unit, *target);
    declared_ = plane::as_declared(bounded());
  }

  Trace run(const Trial& trial) {
    const EngineFactory make_bounded = [&](const State& state) {
      if (!module_) return interp::make_interpreter(unit_, state);
      return make_engine(
          *module_, device_for(module_->target, 1), [&](std::size_t plan) { return image_of(plan); }, state);
    };
    return run_trial(declared_, trial, [&](const State& state) {
      return declared_.plane ? plane::make_engine(declared_, bounded(), make_bounded, state)
                             : make_bounded(state);
    });
  }

  const Program& bounded() const { return module_ ? module_->program : unit_.program; }

 private:
  const std::string& image_of(std::size_t plan) {
    if (!images_.contains(plan))
      images_[plan] = machine_code(module_->plans[plan].source, module_->target, settings_);
    return images_[plan];
  }

  ir::Unit unit_;
  const Settings& settings_;
  std::optional<Module> module_;
  Program declared_;
  std::map<std::size_t, std::string> images_;
};

}  // namespace

void check_endless(const ir::Unit& unit, std::int64_t seed, const Settings& settings, Verdict& verdict,
                   std::string& doing) {
  doing = "lowering";
  if (const std::optional<Error> refusal = failure_of([&] { endless::lowered(unit); })) {
    if (refusal->status() != Status::BadInput) throw Error(*refusal);
    verdict.exercised.insert("endless, with links too far");
    return;
  }
  const bool has_draws = draws(unit);
  const ir::Unit judged = has_draws ? unit : with_edges(unit);
  Engines interpreter(judged, std::nullopt, settings);
  // Long runs, in which HashLife leaps, are beyond the interpreter.
  std::optional<Engines> compiled_judge;
  if (!has_draws) compiled_judge.emplace(judged, Target::Cpu, settings);
  for (const Target target : settings.targets) {
    Engines plane(unit, target, settings);
    for (int number = settings.first_trial; number <= std::min(settings.last_trial, plane_trials - 1);
         ++number) {
      verdict.trial = number;
      const bool is_long = compiled_judge && number >= plane_trials / 2;
      const std::optional<Trial> trial = draw_patch_trial(unit, seed * all_trials + number,
                                                          is_long ? compiled_updates : interpreted_updates);
      if (!trial) continue;
      doing = formatted("{} {}", backend_name(target), joined(arguments_of(unit.program, *trial), " "));
      const Trace expected = (is_long ? *compiled_judge : interpreter).run(*trial);
      // In other slices, so that the plane is stored and batched in another way.
      Trial sliced = *trial;
      sliced.is_sliced = true;
      if (const auto found = difference(unit.program, expected, plane.run(sliced)))
        throw Disagreement(*found);
      if (!expected.failure.empty()) throw Disagreement(expected.failure);
      const PlaneSupport& support = *plane.bounded().plane;
      verdict.exercised.insert(formatted("{} endless, {}", backend_name(target),
                                         has_draws                                       ? "with draws"
                                         : support.is_steady                             ? "by leaps"
                                         : support.positions != std::array<FieldId, 3>() ? "with positions"
                                                                                         : "step by step"));
    }
  }
}

}  // namespace gcac::differential
