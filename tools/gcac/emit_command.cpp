#include "compiler/codegen/compile.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "tools/gcac/commands.hpp"
#include "tools/gcac/compile_options.hpp"

namespace gcac {
namespace {

struct EmitCall {
  CompileOptions compile;
  std::string target = "cuda";
  bool only_kernels = false;
};

std::string after_each_pass(const ir::Unit& unit, bool only_general) {
  std::string text;
  strategy::choose(codegen::schedule(unit, Target::Cuda, only_general).unit, Target::Cuda, only_general,
                   [&](std::string_view pass, const passes::Context& context, const passes::Body& body) {
                     text += formatted("after {}:\n{}\n", pass, ir::to_text(context.program, body.code));
                   });
  return text;
}

std::string emitted(const EmitCall& call) {
  if (call.target == "rule") return source_of(call.compile).text;
  ir::Unit unit = unit_of(call.compile);
  unit.expected_parameters.emplace();  // As for a run that gives none.
  if (call.target == "ir") return ir::to_text(unit);
  // Not from the cache, whose entry may have the line numbers of an earlier layout of the file.
  const Target target = call.target == "cpp" ? Target::Cpu : Target::Cuda;
  if (call.target == "passes") return after_each_pass(unit, call.compile.strategy == "general");
  const codegen::Scheduled scheduled =
      codegen::schedule(unit, target, call.compile.strategy == "general", call.compile.tuning);
  const Plan plan = codegen::generate(scheduled.unit, scheduled.schedules[0], target);
  if (call.target == "fleet" && !plan.batch)
    throw input_error(unit.program.file, "the program has no `step`, or one too large for a fleet");
  const std::string& source = call.target == "fleet" ? plan.batch.value().source : plan.source;
  return call.only_kernels ? std::string(codegen::own_kernels(source)) : source;
}

}  // namespace

Command emit_command() {
  Command command("emit", "Print the source that a program compiles to");
  auto& call = command.settings<EmitCall>();
  command.choice("--target", {"cuda", "fleet", "cpp", "ir", "passes", "rule"}, call.target,
                 "CUDA (the default), CUDA for whole steps of small runs, C++, the checked IR, the IR after "
                 "each pass, or the .rule "
                 "text of a pattern or rule string");
  command.flag("--kernels", call.only_kernels,
               "Of CUDA or C++, only the program's own kernels, without the fixed text that they use");
  add_compile_options(command, call.compile);
  command.action = [&call] { print(emitted(call)); };
  return command;
}

}  // namespace gcac
