#include "tools/gcac/commands.hpp"
#include "tools/gcac/runner/processes.hpp"

namespace gcac {
namespace {

Command gcac_command() {
  Command command("gcac", "A compiler for cellular automata.");
  command.footer =
      "Start with `gcac play`, or with `gcac list` and `gcac run life`. Each command has its own --help.";
  command.subcommands = {
      run_command(),   play_command(),    build_command(), tune_command(),   emit_command(),
      check_command(), explain_command(), list_command(),  doctor_command(), matmul_command(),
      ssd_command(),   aig_command(),     soma_command(),
  };
  return command;
}

}  // namespace
}  // namespace gcac

int main(int count, char** arguments) {
  return gcac::run::run_on_processes(gcac::gcac_command, count, arguments);
}
