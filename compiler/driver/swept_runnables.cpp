#include "compiler/driver/swept_runnables.hpp"

#include <algorithm>

#include "compiler/driver/expected_parameters.hpp"
#include "compiler/driver/translation_choice.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/progress.hpp"

namespace gcac {

run::Runnable runnable_for_runs(ir::Unit unit, const ProgramSource& source, const CompileOptions& compile,
                                const BackendOptions& backend, run::SweepOptions& runs, bool checks,
                                bool reads_checkpoint) {
  const Stopwatch watch;
  const auto runnable_of = [&](ir::Unit own, const ProgramSource& own_source) {
    choose_translation(own, own_source, compile.overrides, runs);
    own.expected_parameters = expected_parameters(own.program, runs, reads_checkpoint);
    run::Runnable runnable = make_runnable(std::move(own), compile, backend, checks);
    runnable.compile_seconds = watch.seconds();
    return runnable;
  };
  const auto sweep = std::ranges::find(runs.sweeps, run::rule_sweep_name, &run::Sweep::name);
  if (sweep == runs.sweeps.end() || !source.with_rule) return runnable_of(std::move(unit), source);
  sweep->is_of_rules = true;
  // A mistake in the last is found before the first is compiled.
  std::map<std::string, ProgramSource> sources;
  for (const std::string& rule : sweep->values) {
    if (rule.empty()) throw call_error("one of the swept rules is empty");
    if (!sources.contains(rule)) sources.emplace(rule, source.with_rule(rule));
  }
  for (const auto& [rule, own] : sources) {
    end_if_interrupted();
    runs.rules[rule] = {runnable_of(unit_of(own, compile.overrides), own), own.pattern};
  }
  run::Runnable first = runs.rules.at(sweep->values[0]).runnable;
  first.compile_seconds = watch.seconds();
  return first;
}

}  // namespace gcac
