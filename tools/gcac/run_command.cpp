#include <algorithm>

#include "compiler/driver/golly_line.hpp"
#include "compiler/driver/swept_runnables.hpp"
#include "runtime/simulation/pattern_files.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"
#include "tools/gcac/commands.hpp"
#include "tools/gcac/run_call.hpp"
#include "tools/gcac/runner/execute.hpp"
#include "tools/gcac/runner/processes.hpp"

namespace gcac {
namespace {

struct CheckedRunCall : RunCall {
  bool checks = false;
};

void compile_and_run(CheckedRunCall& call) {
  std::string& backend = call.run.backend.backend;
  if (call.checks && backend != "auto" && backend != "interp")
    throw call_error("--check runs in the interpreter, so it cannot go with --backend {}", backend);
  if (call.checks) backend = "interp";
  run::share_machine(call.run);
  const Stopwatch watch;
  auto [program, unit] = checked_program(call);
  if (!program.is_translation &&
      std::ranges::any_of(call.run.outputs, run::can_save_pattern, &run::NamedFile::path))
    check_golly_line(unit);
  const double analysis_seconds = watch.seconds();
  run::Runnable runnable = runnable_for_runs(std::move(unit), program, call.compile, call.run.backend,
                                             call.run, call.checks, !call.run.mpi);
  runnable.compile_seconds += analysis_seconds;
  run::execute(runnable, call.run);
}

}  // namespace

Command run_command() {
  Command command("run", "Compile a program and run it, printing its observations as CSV");
  auto& call = command.settings<CheckedRunCall>();
  add_run_options(command, call);
  command.flag("--check", call.checks,
               "Interpret, and report clamped indices, zero divisors, wrapping stores, NaN and infinities");
  command.action = [&call] { compile_and_run(call); };
  return command;
}

}  // namespace gcac
