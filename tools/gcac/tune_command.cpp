#include "compiler/driver/swept_runnables.hpp"
#include "runtime/simulation/pattern_files.hpp"
#include "runtime/simulation/start.hpp"
#include "runtime/simulation/tune.hpp"
#include "tools/gcac/commands.hpp"
#include "tools/gcac/compile_options.hpp"
#include "tools/gcac/run_call.hpp"
#include "tools/gcac/runner/execute.hpp"

namespace gcac {
namespace {

void tell_outcome(const run::Autotuner::Outcome& outcome) {
  console().tell(formatted("{:>10.4g} us a step, {:.3f} times as fast as {}: {}",
                           1e6 * outcome.challenger_seconds,
                           outcome.holder_seconds / outcome.challenger_seconds, tuning_text(outcome.holder),
                           tuning_text(outcome.challenger)));
}

void tune(RunCall& call) {
  call.compile.autotunes = true;
  auto [source, unit] = checked_program(call);
  run::refuse_contradictions(unit.program, call.run);
  const run::Runnable runnable =
      runnable_for_runs(std::move(unit), source, call.compile, call.run.backend, call.run, false, false);
  const Program& program = *runnable.program;
  if (program.plane) throw call_error("only a bounded grid can be tuned; give --size, or another --boundary");
  run::read_patterns(call.run);
  const run::Start start = run::start_of(program, call.run);
  Simulation simulation(program, start.state, runnable.make_engine);
  start.fill(simulation);
  const run::Tuned tuned = run::tune(simulation, call.run.every, [&](const run::Autotuner::Outcome& outcome) {
    if (!call.run.quiet) tell_outcome(outcome);
  });
  if (!tuned.is_finished)
    warn(formatted("the program stopped at generation {}, before every schedule had been tried",
                   simulation.state().generation));
  print(tuning_text(tuned.best) + "\n");
}

}  // namespace

Command tune_command() {
  Command command("tune",
                  "Find the fastest schedule for this device and size, keep it for later runs, and print it");
  auto& call = command.settings<RunCall>();
  run::add_size_option(command, call.run);
  run::add_parameter_options(command, call.run);
  command.integer("--every", call.run.every, {1, max_generation}, "For runs that observe every N steps");
  command.flag("-q,--quiet", call.run.quiet, "Do not list the trials");
  add_backend_options(command, call.run.backend);
  add_compile_options(command, call.compile);
  command.action = [&call] { tune(call); };
  return command;
}

}  // namespace gcac
