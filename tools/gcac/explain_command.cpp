#include "compiler/codegen/compile.hpp"
#include "compiler/driver/backends.hpp"
#include "compiler/driver/explanation.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/simulation/start.hpp"
#include "runtime/support/files.hpp"
#include "tools/gcac/commands.hpp"

namespace gcac {
namespace {

struct ExplainCall {
  CompileOptions compile;
  run::Options run;
};

void explain(const ExplainCall& call) {
  ir::Unit written = unit_of(call.compile);
  written.expected_parameters = run::parse_settings(written.program, call.run.parameters);
  const Target target = target_of(call.run.backend);
  const auto [unit, schedules] = codegen::schedule(written, target, call.compile.strategy == "general");
  const State state = run::start_afresh(unit.program, call.run).state;
  print(formatted("On {}:\n{}", target == Target::Cuda ? "a GPU" : "the CPU",
                  explanation(unit, schedules[0], target, state)));
  // The call's parameters suit the first plan, so only a file leads to another.
  const auto relies_on_fields = [&](const strategy::Schedule& schedule) {
    return schedule.context.fields != schedules.back().context.fields ||
           schedule.context.uniform_fields != schedules.back().context.uniform_fields;
  };
  if (relies_on_fields(schedules[0]))
    print(formatted("\nIf a loaded file holds values that the program itself never would:\n{}",
                    explanation(unit, schedules.back(), target, state)));
}

}  // namespace

Command explain_command() {
  Command command("explain",
                  "Tell how each foreach will run, what it costs, and what ruled out a faster strategy");
  auto& call = command.settings<ExplainCall>();
  command.choice("--backend", {"auto", "cuda", "cpu"}, call.run.backend.backend,
                 "Which to explain; cuda needs no GPU");
  run::add_parameter_options(command, call.run);
  add_compile_options(command, call.compile);
  command.action = [&call] { explain(call); };
  return command;
}

}  // namespace gcac
