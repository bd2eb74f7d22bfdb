#include <algorithm>

#include "compiler/codegen/compile.hpp"
#include "runtime/engine/workspace.hpp"
#include "runtime/run/parameters.hpp"
#include "runtime/run/start.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/words.hpp"
#include "tools/gcac/backends.hpp"
#include "tools/gcac/commands.hpp"

namespace gcac {
namespace {

using strategy::Node;
using strategy::Schedule;

struct ExplainCall {
  CompileOptions compile;
  run::Options run;
};

std::string storage_text(const Field& field, const Storage& storage) {
  if (storage.kind == Storage::Kind::Uniform) return "one value for all cells";
  if (storage.kind == Storage::Kind::Planes) return counted(field.length() * storage.bits, "bit plane");
  return counted(field.length() * field.type.bytes(), "byte") + " a cell";
}

std::string strips_text(const strategy::StripChain& chain) {
  const strategy::Stencil& stencil = chain.inner;
  std::string text = chain.as_bits ? counted(stencil.count(Node::Kind::Gate), "gate") + " for 32 cells"
                                   : counted(stencil.count(Node::Kind::Operation), "operation") + " a cell";
  if (const int draws = stencil.count(Node::Kind::Digit) + stencil.count(Node::Kind::Chance))
    text += " and " + counted(draws, "draw");
  if (chain.rules.size() > 1) text += formatted(" in {} foreaches together", chain.rules.size());
  return formatted("{}; {} a pass", text, counted(chain.policy.depth, "step"));
}

std::string cost_text(const Schedule& schedule, RuleId id) {
  for (const strategy::StripChain* chain : schedule.chains<strategy::StripChain>())
    if (std::ranges::count(chain->rules, id) != 0) return strips_text(*chain);
  if (const auto& on_bytes = schedule.rules[id.index].on_bytes)
    return formatted("about {} a cell, on 16 bytes at a time",
                     counted(std::int64_t(on_bytes->cost), "operation"));
  std::string text =
      formatted("about {} a cell",
                counted(std::int64_t(strategy::cost_of(schedule.rules[id.index].body)), "operation"));
  for (const strategy::ExchangeChain* chain : schedule.chains<strategy::ExchangeChain>())
    if (chain->rule == id)
      text += formatted(
          "; a pass crosses the 5 lowest bits of x and {} others, if the width is a power of two from {}",
          chain->thread_bits, 32 << chain->thread_bits);
  return text;
}

std::string explanation(const ir::Unit& unit, const Schedule& schedule, Target target, const State& state) {
  const Program& program = schedule.context.program;
  std::string text;
  for (RuleId id{0}; id.index < std::ssize(unit.rules); ++id.index) {
    const strategy::RuleSchedule& rule = schedule.rules[id.index];
    const Grid& grid = program[unit[id].grid];
    if (unit[id].kind != ir::Rule::Kind::Update || grid.is_view || unit[id].serves) continue;
    text += formatted("{}:{}: foreach {}{}: {}\n  {}\n", program.file, unit[id].line, grid.name,
                      rule.in_step ? "" : " in init", rule.strategy, cost_text(schedule, id));
    if (const auto served = std::ranges::count(unit.rules, id, &ir::Rule::serves); served > 0) {
      text += formatted("  its wide sums are running sums, from {}\n",
                        counted(served, "hidden foreach", "hidden foreaches"));
      continue;
    }
    for (const auto& [name, refusal] : rule.refusals)
      text += formatted("  not {}: line {}: {}\n", name, refusal.line != 0 ? refusal.line : unit[id].line,
                        refusal.reason);
  }
  for (const Grid& grid : program.grids) {
    if (grid.is_view || grid.is_hidden()) continue;
    std::vector<std::string> extents;
    extents.reserve(grid.rank);
    for (int axis = 0; axis < grid.rank; ++axis) extents.push_back(std::to_string(state.extents(grid)[axis]));
    text += formatted("grid {}, {}:\n", grid.name, joined(extents, "x"));
    for (const FieldId field : grid.fields)
      text += formatted("  {}: {}\n", program[field].name,
                        storage_text(program[field], schedule.storage[field.index]));
    for (std::size_t hidden = unit.program.fields.size(); hidden < program.fields.size(); ++hidden)
      if (const Field& field = program.fields[hidden];
          &program[field.grid] == &grid && schedule.storage[hidden].bits > 0)
        text += formatted("  the term of position on line {}: {}\n", field.line,
                          storage_text(field, schedule.storage[hidden]));
  }
  return text + formatted("memory: {}\n", byte_count(memory_needed(
                                              program, codegen::generate(unit, schedule, target), state)));
}

void explain(const ExplainCall& call) {
  ir::Unit written = unit_of(call.compile);
  written.expected_parameters = run::parse_settings(written.program, call.run.parameters);
  const Target target = target_of(call.run.backend);
  const auto [unit, choices] = codegen::schedule(written, target, call.compile.strategy == "general");
  const State state = run::start_afresh(unit.program, call.run).state;
  print(formatted("On {}:\n{}", target == Target::Cuda ? "a GPU" : "the CPU",
                  explanation(unit, choices[0], target, state)));
  if (choices.size() > 1)
    print("\nIf a loaded file holds values that the program itself never would:\n" +
          explanation(unit, choices[1], target, state));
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
