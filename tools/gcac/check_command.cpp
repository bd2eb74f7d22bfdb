#include "compiler/endless/lower.hpp"
#include "runtime/support/error.hpp"
#include "tools/gcac/commands.hpp"
#include "tools/gcac/compile_options.hpp"

namespace gcac {
namespace {

struct CheckCall {
  std::vector<std::string> files;
  sema::Options overrides;
};

void check_all(const CheckCall& call) {
  std::string reports;
  Status worst = Status::Done;
  for (const std::string& file : call.files) {
    try {
      endless::lowered(unit_of({.file = file, .overrides = call.overrides}));
    } catch (const Error& error) {
      reports += error.what();
      if (!reports.ends_with('\n')) reports += '\n';
      worst = std::max(worst, error.status());
    }
  }
  if (worst != Status::Done) throw Error(worst, reports);
}

}  // namespace

Command check_command() {
  Command command("check", "Report the mistakes in programs, without running them");
  auto& call = command.settings<CheckCall>();
  command.texts("FILE", "", call.files, "A .rule program, or the name of a shipped one").required = true;
  add_override_options(command, call.overrides);
  command.action = [&call] { check_all(call); };
  return command;
}

}  // namespace gcac
