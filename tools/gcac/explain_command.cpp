#include "compiler/driver/backends.hpp"
#include "compiler/driver/explanation.hpp"
#include "compiler/driver/translation_choice.hpp"
#include "tools/gcac/commands.hpp"
#include "tools/gcac/compile_options.hpp"
#include "tools/gcac/runner/settings.hpp"

namespace gcac {
namespace {

struct ExplainCall {
  CompileOptions compile;
  run::Options run;
};

}  // namespace

Command explain_command() {
  Command command("explain",
                  "Tell how each foreach will run, what it costs, and what ruled out a faster strategy");
  auto& call = command.settings<ExplainCall>();
  command.choice("--backend", {"auto", "cuda", "cpu"}, call.run.backend.backend,
                 "Which to explain; cuda needs no GPU");
  run::add_size_option(command, call.run);
  run::add_parameter_options(command, call.run);
  add_compile_options(command, call.compile);
  command.action = [&call] {
    const ProgramSource program = program_source(call.compile);
    ir::Unit unit = unit_of(program, call.compile.overrides);
    run::settle_options(program.is_translation && !call.run.parameter_files.empty()
                            ? unit_with_density(program, call.compile.overrides).program
                            : unit.program,
                        call.run);
    choose_translation(unit, program, call.compile.overrides, call.run);
    print(explain(std::move(unit), call.run, target_of(call.run.backend), call.compile));
  };
  return command;
}

}  // namespace gcac
