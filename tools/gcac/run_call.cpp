#include "tools/gcac/run_call.hpp"

#include "compiler/driver/translation_choice.hpp"
#include "tools/gcac/compile_options.hpp"
#include "tools/gcac/runner/settings.hpp"

namespace gcac {
namespace {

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

}  // namespace

void add_run_options(Command& command, RunCall& call) {
  run::add_options(command, call.run, {"auto", "cuda", "cpu", "interp"});
  add_compile_options(command, call.compile);
}

CheckedProgram checked_program(RunCall& call) {
  ProgramSource program = take_source(call);
  ir::Unit unit = unit_of(program, call.compile.overrides);
  // A file of settings may name the density.
  if (program.is_translation && !(call.run.sweep_tables.empty() && call.run.parameter_files.empty()))
    run::settle_options(unit_with_density(program, call.compile.overrides).program, call.run,
                        program.with_rule != nullptr);
  else
    run::settle_options(unit.program, call.run);
  return {std::move(program), std::move(unit)};
}

}  // namespace gcac
