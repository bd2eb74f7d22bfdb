#include "runtime/support/files.hpp"
#include "tools/gcac/backends.hpp"
#include "tools/gcac/commands.hpp"

namespace gcac {
namespace {

struct EmitCall {
  CompileOptions compile;
  std::string target = "cuda";
};

std::string emitted(const EmitCall& call) {
  if (call.target == "rule") return source_of(call.compile).text;
  const ir::Unit unit = unit_of(call.compile);
  if (call.target == "ir") return ir::to_text(unit);
  return module_of(unit, call.target == "cuda" ? Target::Cuda : Target::Cpu, call.compile).plans[0].source;
}

}  // namespace

Command emit_command() {
  Command command("emit", "Print the source that a program compiles to");
  auto& call = command.settings<EmitCall>();
  command.choice("--target", {"cuda", "cpp", "ir", "rule"}, call.target,
                 "CUDA, C++, the checked IR, or the .rule text of a pattern or rule string");
  add_compile_options(command, call.compile);
  command.action = [&call] { print(emitted(call)); };
  return command;
}

}  // namespace gcac
