#include <algorithm>

#include "compiler/driver/golly_line.hpp"
#include "compiler/driver/swept_runnables.hpp"
#include "compiler/driver/translation_choice.hpp"
#include "runtime/simulation/pattern_files.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"
#include "tools/gcac/commands.hpp"
#include "tools/gcac/compile_options.hpp"
#include "tools/gcac/runner/execute.hpp"
#include "tools/gcac/runner/processes.hpp"
#include "tools/gcac/runner/settings.hpp"

namespace gcac {
namespace {

struct RunCall {
  CompileOptions compile;
  run::Options run;
  bool checks = false;
};

// A pattern that is given as FILE is the first input.
ProgramSource take_source(RunCall& call) {
  std::vector<run::NamedFile>& inputs = call.run.inputs;
  // In a sweep, braces in a name stand for another file in each run.
  const bool has_input = !inputs.empty() && !((call.run.is_sweep() || !call.run.sweep_tables.empty()) &&
                                              inputs[0].path.find('{') != std::string::npos);
  const std::string swept_rule =
      run::first_swept_rule(call.run, !(call.compile.file.empty() && call.compile.rule.empty()));
  ProgramSource program = program_source(call.compile, has_input ? inputs[0].path : "", swept_rule);
  if (!swept_rule.empty() && !call.compile.rule.empty())
    throw call_error("the rule is swept, so the run takes no --rule");
  if (program.is_pattern) inputs.insert(inputs.begin(), {.path = call.compile.file});
  if (program.pattern) inputs[0].pattern = program.pattern;
  return program;
}

void compile_and_run(RunCall& call) {
  std::string& backend = call.run.backend.backend;
  if (call.checks && backend != "auto" && backend != "interp")
    throw call_error("--check runs in the interpreter, so it cannot go with --backend {}", backend);
  if (call.checks) backend = "interp";
  run::share_machine(call.run);
  const Stopwatch watch;
  const ProgramSource program = take_source(call);
  ir::Unit unit = unit_of(program, call.compile.overrides);
  if (!program.is_translation &&
      std::ranges::any_of(call.run.outputs, run::can_save_pattern, &run::NamedFile::path))
    check_golly_line(unit);
  // A file of settings may name the density.
  if (program.is_translation && !(call.run.sweep_tables.empty() && call.run.parameter_files.empty()))
    run::settle_options(unit_with_density(program, call.compile.overrides).program, call.run,
                        program.with_rule != nullptr);
  else
    run::settle_options(unit.program, call.run);
  const double analysis_seconds = watch.seconds();
  run::Runnable runnable = runnable_for_runs(std::move(unit), program, call.compile, call.run.backend,
                                             call.run, call.checks, !call.run.mpi);
  runnable.compile_seconds += analysis_seconds;
  run::execute(runnable, call.run);
}

}  // namespace

Command run_command() {
  Command command("run", "Compile a program and run it, printing its observations as CSV");
  auto& call = command.settings<RunCall>();
  run::add_options(command, call.run, {"auto", "cuda", "cpu", "interp"});
  add_compile_options(command, call.compile);
  command.flag("--check", call.checks,
               "Interpret, and report clamped indices, zero divisors, wrapping stores, NaN and infinities");
  command.action = [&call] { compile_and_run(call); };
  return command;
}

}  // namespace gcac
