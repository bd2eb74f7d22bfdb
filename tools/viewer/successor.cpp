#include "tools/viewer/successor.hpp"

#include <algorithm>

#include "compiler/driver/golly_line.hpp"
#include "compiler/driver/shipped_rules.hpp"
#include "runtime/simulation/data.hpp"
#include "runtime/simulation/handover.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/simulation/pattern_files.hpp"
#include "runtime/support/files.hpp"

namespace gcac::viewer {
namespace {

// The same files and seed, from the start, and with no parameters yet.
run::SweepOptions same_start(api::Started& old) {
  run::SweepOptions setup;
  setup.steps = old.setup.steps;
  setup.seed = old.simulation.state().seed;
  setup.inputs = old.setup.inputs;
  std::erase_if(setup.inputs, [](const run::NamedFile& input) { return input.path.empty(); });
  setup.tables = old.setup.tables;
  setup.quiet = true;
  return setup;
}

std::shared_ptr<api::Program::Impl> checked(const CompileOptions& options, sema::Source source) {
  auto program = std::make_shared<api::Program::Impl>();
  program->options = options;
  program->source = {std::move(source)};
  program->unit = unit_of(program->source, options.overrides);
  check_golly_line(program->unit, false);
  return program;
}

std::unique_ptr<api::Started> start(const std::shared_ptr<api::Program::Impl>& program,
                                    run::SweepOptions setup, const api::Context& context) {
  run::Runnable runnable = program->runnable_for(setup, context);
  const run::Start first = run::start_afresh(*runnable.program, setup);
  return std::make_unique<api::Started>(api::Program(program), std::move(runnable), setup, first);
}

}  // namespace

Successor reset_of(api::Started& old, const std::vector<run::Assignment>& changes,
                   const std::vector<run::NamedFile>& arrays, std::optional<std::int64_t> seed) {
  run::SweepOptions setup = same_start(old);
  run::hand_over_parameters(old.simulation.program(), old.simulation.state(), old.simulation.program(),
                            setup);
  std::ranges::copy(changes, std::back_inserter(setup.parameters));
  std::ranges::copy(arrays, std::back_inserter(setup.inputs));
  if (seed) setup.seed = seed;
  return {Successor::Kind::Reset, [setup, program = old.program, runnable = old.runnable]() mutable {
            run::read_patterns(setup);
            return std::make_unique<api::Started>(program, runnable, setup,
                                                  run::start_afresh(*runnable.program, setup));
          }};
}

Successor edit_of(api::Started& old, std::string text, const api::Context& context) {
  const Program& running = old.simulation.program();
  CompileOptions options = old.program.impl().options;
  options.text = decode_text(std::move(text), running.file);
  options.rule.clear();
  if (!options.overrides.importable) options.overrides.importable = running.imported_files;
  return {Successor::Kind::Edit, [options, context, setup = same_start(old), before = old.runnable.program,
                                  state = old.simulation.state()]() mutable {
            const auto program = checked(options, {before->file, *options.text});
            const Program& edited = program->unit.program;
            run::read_patterns(setup);
            run::hand_over_parameters(*before, state, edited, setup);
            const auto is_file = [](const run::NamedFile& input) { return !input.path.empty(); };
            if (const auto misfit = failure_of([&] { run::start_afresh(edited, setup); });
                misfit && std::erase_if(setup.inputs, is_file) > 0)
              note("the edited rule does without its input files: " + misfit->reason());
            return start(program, setup, context);
          }};
}

Successor shipped_rule(const std::string& name, const CompileOptions& options, const run::Setup& setup,
                       const api::Context& context) {
  const EmbeddedFile* const file = shipped_file(name);
  if (file == nullptr) throw call_error("no shipped rule is named {}", in_quotes(name));
  return {Successor::Kind::Shipped, [=] {
            const auto program = checked({.file = name,
                                          .strategy = options.strategy,
                                          .tuning = options.tuning,
                                          .autotunes = options.autotunes},
                                         {name + ".rule", std::string(file->text)});
            run::SweepOptions own;
            own.seed = setup.seed;
            std::ranges::copy_if(setup.parameters, std::back_inserter(own.parameters),
                                 [&](const run::Assignment& parameter) {
                                   return !failure_of([&] { program->require_parameter(parameter.first); });
                                 });
            return start(program, own, context);
          }};
}

}  // namespace gcac::viewer
